// The kinds of file that loggers, motion capture and wearables write.
import { describe, expect, it } from "vitest";
import { read, utc } from "../../../test/support/logs.ts";
import { MistakeError } from "../../core/errors.ts";

const lines = (...rows) => `${rows.join("\n")}\n`;
const namesOf = ({ values }) => Object.keys(values[0]);
const seconds = (...times) => times.map((time) => Math.round(time * 1e6));
const column = (name, cells) => lines(`${name};v`, ...cells.map((cell, row) => `${cell};${row}`));

async function refusal(content, params) {
  const error = await read(content, params).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(MistakeError);
  return error.message;
}

describe("a header of several lines", () => {
  it("takes the names, and not the units or the codes under them", async () => {
    const log = await read(
      lines(
        '"TOA5","Pier","7","v2"',
        '"TIMESTAMP","RECORD","Air","Wind"',
        '"TS","RN","Deg C","m/s"',
        '"","","Avg","Max"',
        '"2024-05-06 08:00:00",0,9.5,3',
      ),
    );
    expect(log).toMatchObject({ times: [utc("2024-05-06T08:00")], warnings: [], drops: [] });
    expect(log.values).toEqual([{ TIMESTAMP: "2024-05-06 08:00:00", RECORD: 0, Air: 9.5, Wind: 3 }]);
  });

  it.each([
    lines("time,x,y", "ms,mV,mV", "5,1,2"),
    lines("time,x,y", "[ms],[a.u.],[a.u.]", "5,1,2"),
    lines("time x y", "(ms) (N) (N)", "5 1 2"),
    lines("time,x,y", "RAW,CAL,CAL", "ms,m/s^2,m/s^2", "5,1,2"),
    lines("# time x y", "# ms m m", "5 1 2"),
  ])("takes the time's unit from the line of units in %j", async (content) => {
    expect(await read(content)).toMatchObject({
      times: [5000],
      values: [{ time: 5, x: 1, y: 2 }],
      drops: [],
    });
  });

  it("puts a marker's name before its axes, and counts frames at the rate above", async () => {
    const log = await read(
      lines(
        "Trajectories,,,,",
        "200,,,,",
        ",,Ann:Knee,,",
        "Frame,Sub Frame,X,Y,Z",
        ",,mm,mm,mm",
        "1,0,1.5,2,3",
        "2,0,4.5,5,6",
        "4,0,7.5,8,9",
      ),
    );
    expect(namesOf(log)).toEqual(["Frame", "Sub Frame", "Ann:Knee X", "Ann:Knee Y", "Ann:Knee Z"]);
    expect(log).toMatchObject({ times: [5000, 10_000, 20_000], warnings: [], drops: [] });
  });

  it.each(["\t", ","])("joins names to the numbered axes under them, split by %j", async (delimiter) => {
    const log = await read(
      lines(
        "PathFileType 4 (X/Y/Z) run.trc",
        "DataRate CameraRate NumFrames NumMarkers Units A B C",
        "50 50 2 2 mm 50 1 2",
        "Frame# Time Hip   Knee",
        "  X1 Y1 Z1 X2 Y2 Z2",
        "",
        "1 0 1.5 2 3 4 5 6",
        "2 0.02 1.6 2 3 4 5 6",
      ).replaceAll(" ", delimiter),
    );
    expect(namesOf(log)).toEqual(["Frame#", "Time", "Hip X", "Hip Y", "Hip Z", "Knee X", "Knee Y", "Knee Z"]);
    expect(log).toMatchObject({
      times: [0, 20_000],
      values: [{ "Hip X": 1.5 }, {}],
      warnings: [],
      drops: [],
    });
  });

  it.each([
    [
      lines(
        "Format Version,1.2,Export Frame Rate,120",
        "",
        ",Type,Body,Body,Body,Body",
        ",Name,Hat,Hat,Bat,Bat",
        ",ID,1,1,2,2",
        ",,Position,Position,Position,Position",
        "Frame,Time (Seconds),X,Y,X,Y",
        "0,0.0,1,2,3,4",
        "1,0.008,1,2,3,4",
      ),
      ["Frame", "Time (Seconds)", "Hat X", "Hat Y", "Bat X", "Bat Y"],
    ],
    [lines(",accel,accel,gyro", ",x,y,x", "time,,,", "0.5,1,2,3"), ["time", "accel x", "accel y", "gyro x"]],
    [
      lines("time,left,,right,", ",x,y,x,y", "0.5,1,2,3,4"),
      ["time", "left x", "left y", "right x", "right y"],
    ],
    [lines(",,Hall,", "time,x,y,z", "0.5,1,2,3"), ["time", "x", "y", "z"]],
    [lines("Start time,2024-05-06 08:00", "Device,Bee", "t,v", "0.5,1"), ["t", "v"]],
  ])("names the columns of %j", async (content, names) => {
    const log = await read(content);
    expect([namesOf(log), log.drops]).toEqual([names, []]);
  });

  it("tells names apart by a line above that is no title", async () => {
    const log = await read(
      lines(
        "scorer,net,net,net,net",
        "parts,nose,nose,tail,tail",
        "coords,x,y,x,y",
        "0,1.5,2,3,4",
        "1,1.5,2,3,4",
      ),
      { time: 1, rate: 25 },
    );
    expect(namesOf(log)).toEqual(["coords", "nose x", "nose y", "tail x", "tail y"]);
  });
});

describe("settings and other tables in the same file", () => {
  it.each([
    [
      lines(
        "Name,Date,Start time",
        "Ann,20-05-2024,10:00:00",
        "Lap,Time,HR",
        "1,00:00:00,90",
        "1,00:00:01,91",
      ),
      {},
      ["Lap", "Time", "HR"],
    ],
    [
      lines("Unit_Timestamp_CAL\tUnit_X\t", "ms\tm/(s^2)\t", "1.7E12\t0.5\t"),
      {},
      ["Unit_Timestamp_CAL", "Unit_X"],
    ],
    [
      lines("FRAMES\t2", "CAMERAS\t8", "MARKERS\t1", "FREQUENCY\t100", "1.5\t2\t3", "1.4\t2\t3"),
      {},
      ["c1", "c2", "c3"],
    ],
    [
      lines("10:00:00.100 -> ax,ay", "10:00:00.100 -> 0.1,2", "10:00:00.200 -> 0.2,1"),
      {},
      ["stamp", "ax", "ay"],
    ],
    [
      lines(
        "Axis,Time,Time",
        "Start,0,0",
        "Step,0.5,0.5",
        "X_Value,a,b,Comment",
        ...[1, 2, 3, 4].map((x) => `${x}.5,1,2`),
      ),
      { time: 1 },
      ["X_Value", "a", "b", "Comment"],
    ],
  ])("finds the header of %j", async (content, params, names) => {
    const log = await read(content, params);
    expect([namesOf(log), log.drops]).toEqual([names, []]);
  });

  it("does not give a second table the first one's names", async () => {
    const log = lines("time,fx,fy", "0.5,1,2", "1.5,1,2", "time,x,y", "0.5,7,8", "time,fx,fy", "2.5,1,2");
    expect(await read(log)).toMatchObject({
      times: seconds(0.5, 1.5, 2.5),
      drops: [expect.stringMatching(/log:5: .*`header: 4`/)],
    });
    expect((await read(log, { header: 4 })).values).toEqual([{ time: 0.5, x: 7, y: 8 }]);
  });
});

describe("a header that is not as wide as the rows", () => {
  it("keeps every reading, and says so", async () => {
    const log = await read(
      lines(
        "Year\tMonth\tDay\tHour\tMinute\tSecond\tProbes (C)",
        "2024\t5\t6\t8\t5\t0\t9.5\t7.25\t",
        "2024\t5\t6\t8\t7\t0\t9.75\t7.5\t",
      ),
    );
    expect(log.times).toEqual([utc("2024-05-06T08:05"), utc("2024-05-06T08:07")]);
    expect(log.values[0]).toEqual({
      Year: 2024,
      Month: 5,
      Day: 6,
      Hour: 8,
      Minute: 5,
      Second: 0,
      "Probes (C)": 9.5,
      c8: 7.25,
    });
    expect(log.warnings).toEqual([expect.stringContaining("7 names for 8 fields")]);
  });

  it("reads rows that leave out their last fields", async () => {
    const { values, drops } = await read(
      lines("time,v,serial", "0.5,1,77", ...[1, 2, 3, 4].map((time) => `${time}.5,2`)),
    );
    expect([values.map(({ serial }) => serial), drops]).toEqual([[77, null, null, null, null], []]);
  });

  it("does not take the times for the names of rows", async () => {
    expect((await read(lines("time,a", "0.1,5,6", "0.2,4,7"))).times).toEqual(seconds(0.1, 0.2));
  });

  it.each([lines("time,a", "0,5,21,5", "1,5,21,6"), lines("time,a,b,c", "0.5,1", "1.5,2")])(
    "refuses %j, of which no row fits",
    async (content) => {
      expect(await refusal(content)).toMatch(/log:2:1: No row of this log can be read.*fields/);
    },
  );

  it("refuses a log in which every row lacks the value", async () => {
    expect(await refusal('{"t":0.5}\n', { value: "v" })).toMatch(/No row.*no "v"/);
  });
});

describe("`header`, `skip` and `encoding`", () => {
  const LOG = lines("7,8,9", "a,b,c", "x,y,z", "0.5,1,2", "1.5,3,4");
  it.each([
    [{ header: 2, time: 1 }, ["a", "b", "c"], 1],
    [{ header: 3, time: 1 }, ["x", "y", "z"], 0],
    [{ header: [2, 3], time: 1 }, ["a x", "b y", "c z"], 0],
    [{ header: true, skip: 2, time: 1 }, ["x", "y", "z"], 0],
    [{ header: ["time", "u", "v"], skip: 3 }, ["time", "u", "v"], 0],
    [{ header: false, skip: 2, time: 1 }, ["c1", "c2", "c3"], 1],
    [{ skip: 3 }, ["c1", "c2", "c3"], 0],
  ])("follows %j", async (params, names, drops) => {
    const log = await read(LOG, params);
    expect([namesOf(log), log.times, log.drops.length]).toEqual([names, seconds(0.5, 1.5), drops]);
  });

  it("reaches a header far down, and refuses one that is not there", async () => {
    expect((await read(`${"1,2\n".repeat(3000)}time,v\n0.5,1\n`, { header: 3001 })).values).toEqual([
      { time: 0.5, v: 1 },
    ]);
    expect(await refusal(LOG, { header: 9 })).toMatch(/log:9:1: `header` names a line/);
  });

  it("reads text in the encoding that is named", async () => {
    const { values } = await read(Buffer.from("time,m\xecsto\n0.5,\xe8\n", "latin1"), {
      encoding: "windows-1250",
    });
    expect(values).toEqual([{ time: 0.5, město: "č" }]);
  });
});

describe("a time in several columns", () => {
  it.each([
    ["Year,Month,Day,Hour,Minute,Second,v", "2024,5,6,8,5,40,1", "2024-05-06T08:05:40"],
    ["#YY MM DD hh mm WDIR", "2024 05 06 08 05 120", "2024-05-06T08:05"],
    ["v,day,month,year,hour", "1,6,5,2024,8", "2024-05-06T08:00"],
    ["Year,DOY,HHMM,v", "2024,127,805,1", "2024-05-06T08:05"],
    ["Year,Month,Day,Time,v", "2024,5,6,08:05:40,1", "2024-05-06T08:05:40"],
    ["Date,v,Time", "2024-05-06,1,08:05:40", "2024-05-06T08:05:40"],
    ["Date,Time,ms,v", "2024-05-06,08:05:40,25,1", "2024-05-06T08:05:40.025"],
    ["Date;Time;v", "20/05/2024;18.05.40;1", "2024-05-20T18:05:40"],
    ["STN,YYYYMMDD,HH,T", "260,20240506,8,51", "2024-05-06T08:00"],
    ["Date,Hour,v", "2024-05-06,8,1", "2024-05-06T08:00"],
    ["Date,Time,v", "20240506,08:05:40,1", "2024-05-06T08:05:40"],
    ["TIMESTAMP_START,v", "202405060805,1", "2024-05-06T08:05"],
  ])("reads %s", async (header, row, time) =>
    expect((await read(lines(header, row))).times).toEqual([utc(time)]),
  );

  it("never takes the seconds alone, whatever is wrong with the other parts", async () => {
    const header = "Year,Month,Day,Hour,Minute,Second";
    const log = await read(lines(header, "2024,5,6,8,5,40", "2024,5,6,8,7,10", "Total,10,12,16,92,50"));
    expect([log.times[0], log.drops.length]).toEqual([utc("2024-05-06T08:05:40"), 1]);
    expect(await refusal(lines("Hour,Minute,Second", "99,5,40", "99,7,10"))).toMatch(
      /No column looks like a time/,
    );
  });

  it.each([
    ["Date,Time,v\n2024-05-06,8h05,1\n", /"Time" is not read as a time of day/],
    ["datetime,tz,v\n2024-05-06 08:05,EDT,1\n", /zone in column "tz"/],
  ])("warns of a part that it leaves out of %j", async (content, warning) => {
    expect((await read(content)).warnings).toEqual([expect.stringMatching(warning)]);
  });

  it("takes the parts that `time` lists", async () => {
    expect((await read("9 2024 5 6 8 5 1.5\n", { time: [2, 3, 4, 5, 6] })).times).toEqual([
      utc("2024-05-06T08:05"),
    ]);
  });

  it("puts 24:00 at the end of its day", async () => {
    const { times } = await read(lines("Date,Time,v", "20/05/2024,23:45:00,1", "20/05/2024,24:00:00,2"));
    expect(times).toEqual([utc("2024-05-20T23:45"), utc("2024-05-21T00:00")]);
  });
});

describe("what a log says of its own times", () => {
  it.each([
    [
      lines('"Title: pond"', '"#","Date Time, GMT-05:00","Temp"', "1,05/20/24 11:30:00 AM,8.25"),
      "2024-05-20T16:30",
    ],
    [lines("#\tTime, GMT+02:00\tv", "1\t2024-05-20 11:30\t8"), "2024-05-20T09:30"],
    [lines("Time zone: Europe/Berlin", "time,v", "2024-05-20 11:30,1"), "2024-05-20T09:30"],
    [lines("Date (MM/DD/YYYY),v", "05/06/2024,1"), "2024-05-06T00:00"],
  ])("follows %j", async (content, time) => expect((await read(content)).times).toEqual([utc(time)]));

  it("lets `zone` win, and asks for it where letters alone name one", async () => {
    expect((await read(column("time (GMT+2)", ["2024-05-20 11:30"]), { zone: "UTC" })).times).toEqual([
      utc("2024-05-20T11:30"),
    ]);
    expect(await refusal(column("time (GMT 05:00)", ["2024-05-20 11:30"]))).toMatch(/GMT 05:00/);
    expect(await refusal(column("time (CST)", ["2024-05-20 11:30"]))).toMatch(/CST.*\n.*`zone`/);
  });

  it.each([1, 3])("counts samples from a bare start and rate, in %i columns", async (width) => {
    const rows = ["1700000000.000000", "4.000000", "0.000000", "0.91", "1.25"];
    const { times, values } = await read(lines(...rows.map((cell) => Array(width).fill(cell).join(", "))));
    expect([times, values[1].c1]).toEqual([seconds(17e8, 17e8 + 0.25, 17e8 + 0.5), 0.91]);
  });

  it.each(["Sample Rate: 50 Hz", "# Sampling Rate (Hz):= 50.00", "Interval,20 ms"])(
    "counts rows at %s",
    async (line) => {
      expect((await read(lines(line, "ax,ay", "3.5,1", "1.5,2", "2.5,1"))).times).toEqual([
        0, 20_000, 40_000,
      ]);
    },
  );

  it("counts times from a bare start above them", async () => {
    expect((await read(lines("1700000000.000000, IBI", "12.5,0.81", "13.25,0.8"))).times).toEqual(
      seconds(17e8 + 12.5, 17e8 + 13.25),
    );
  });

  it("asks which of two rates is the rows'", async () => {
    expect(await refusal(lines("Sample rate: 50", "Frame rate: 30", "ax,ay", "3.5,1", "1.5,2"))).toMatch(
      /50 and 30.*\n.*`rate`/,
    );
  });

  it("asks whether numbers are a spreadsheet's days, and reads them as told", async () => {
    const log = column("timestamp", ["45000.333333", "45000.375", "45000.416667"]);
    expect(await refusal(log)).toMatch(/days or seconds.*\n.*`unit`/);
    expect((await read(log, { unit: "spreadsheet" })).times).toEqual(
      ["08", "09", "10"].map((hour) => utc(`2023-03-15T${hour}:00`)),
    );
  });
});

describe("no time at all", () => {
  const POSES = lines("1.0 0.0", "0.9 0.1", "0.7 0.4", "0.8 0.9", "0.1 1.7");
  it.each([
    POSES,
    lines("x,y", "0.1,5", "0.2,6", "0.3,7"),
    lines("T,RH", ...[20.5, 21, 20, 21.5, 20.2, 21].map((t) => `${t},40`)),
  ])("takes no readings for times in %j", async (content) => {
    expect(await refusal(content)).toMatch(/No column looks like a time.*\n.*`time`.*`rate`/);
  });

  it("counts rows at `rate`, and a broken row takes its turn", async () => {
    expect((await read(POSES.replace("0.7 0.4", "0.7"), { rate: 3 })).times).toEqual([
      0, 333_333, 1e6, 1_333_333,
    ]);
  });

  it("puts frame n at n / `rate`", async () => {
    const log = lines("1,1,10.5", "1,2,30.5", "2,1,12.5", "5,1,14.5");
    expect((await read(log, { time: 1, rate: 25 })).times).toEqual([40_000, 40_000, 80_000, 200_000]);
    expect(await refusal(log)).toMatch(/counts frames.*`rate`/);
  });
});

describe("a clock that goes back", () => {
  const orderOf = ({ values }) => values.map(({ v }) => v);

  it("tells the two hours apart when summer time ends, or asks for the zone", async () => {
    const log = column(
      "time",
      ["01:00", "01:30", "02:00", "02:30", "02:00", "02:30", "03:00"].map((time) => `2023-10-29 ${time}`),
    );
    const zoned = await read(log, { zone: "Europe/Berlin" });
    expect(zoned.times).toEqual(orderOf(zoned).map((row) => utc("2023-10-28T23:00") + row * 1800e6));
    expect(orderOf(zoned)).toEqual([0, 1, 2, 3, 4, 5, 6]);
    expect((await read(log)).warnings).toEqual([expect.stringMatching(/log:6: .*summer time.*`zone`/)]);
  });

  it("carries times of day past midnight", async () => {
    const { times } = await read(
      lines("23:59:58.5 -> 1", "23:59:59.5 -> 2", "00:00:00.5 -> 3", "00:00:01.5 -> 4"),
    );
    expect(times).toEqual(seconds(86_398.5, 86_399.5, 86_400.5, 86_401.5));
  });

  it("carries a counter past the top of its bits", async () => {
    const { times } = await read(column("micros", [2 ** 32 - 1500, 2 ** 32 - 500, 500, 1500]));
    expect(times).toEqual([-1500, -500, 500, 1500].map((time) => 2 ** 32 + time));
  });

  it("sorts a log with a restart and warns, or keeps its order when asked", async () => {
    const log = column("millis", [1000, 2000, 3000, 1005, 2005]);
    const sorted = await read(log);
    expect(orderOf(sorted)).toEqual([0, 3, 1, 4, 2]);
    expect(sorted.warnings).toEqual([expect.stringMatching(/log:5: .*restarted.*`order: file`/)]);
    expect(await read(log, { order: "file" })).toMatchObject({ times: seconds(1, 2, 3, 4, 5), warnings: [] });
    expect((await read(log, { order: "time" })).warnings).toEqual([]);
  });

  it.each([
    [["0.1", "0.2", "0.4", "0.3", "0.5"], 0],
    [["0.5", "0.4", "0.3", "0.2"], 0],
    [[1, 2, 3, 1, 2, 3].map((day) => `2024-05-0${day}`), 0],
    [["2024-05-01", "2024-05-02", "2024-05-03", "2000-01-01", "2000-01-02"], 1],
  ])("gives %j this many warnings: %i", async (cells, count) => {
    expect((await read(column("time", cells))).warnings).toHaveLength(count);
  });
});

describe("labelled values", () => {
  it.each([
    ["temp:21.5,hum:40", { temp: 21.5, hum: 40 }],
    ["temp=21.5 hum=40 door=open", { temp: 21.5, hum: 40, door: "open" }],
    ["Air temp: 21.5 °C\tHumidity: 40%", { "Air temp": 21.5, Humidity: 40 }],
    ["x: -1.5 y: nan z: 3", { x: -1.5, y: null, z: 3 }],
  ])("reads %j", async (line, value) => {
    expect((await read(lines(line, line), { rate: 1 })).values).toEqual([value, value]);
  });

  it("takes the time from a label, or from a stamp before the labels", async () => {
    expect((await read(lines("ms:5,v:1", "ms:9,v:2"))).times).toEqual([5000, 9000]);
    expect(await read(lines("00:00:01.250 -> v:1,w:2"))).toMatchObject({
      times: [1.25e6],
      values: [{ v: 1, w: 2 }],
    });
  });
});

describe("NMEA", () => {
  const sentence = (body) => {
    const sum = [...body].reduce((bits, letter) => bits ^ letter.charCodeAt(0), 0);
    return `$${body}*${sum.toString(16).toUpperCase().padStart(2, "0")}`;
  };
  const gga = (time) => sentence(`GNGGA,${time},4830.0000,S,01115.0000,W,1,07,0.9,545.4,M,46.9,M,,`);
  const rmc = (time, date, status = "A") =>
    sentence(`GNRMC,${time},${status},4830.0000,S,01115.0000,W,10.0,84.4,${date},,,A`);

  it("makes one fix of each moment's sentences, dated also before the first date and past midnight", async () => {
    const log = await read(
      lines(
        gga("235958.500"),
        gga("235959.500"),
        sentence("GPGSV,1,1,00"),
        rmc("235959.500", "060524"),
        gga("000000.500"),
      ),
    );
    expect(log.times).toEqual([0, 1e6, 2e6].map((time) => utc("2024-05-06T23:59:58.500") + time));
    expect(log.values[1]).toEqual({
      time: "2024-05-06T23:59:59.500Z",
      latitude: -48.5,
      longitude: -11.25,
      altitude: 545.4,
      speed: 5.1444,
      course: 84.4,
      satellites: 7,
      hdop: 0.9,
    });
    expect(log.drops).toEqual([]);
  });

  it("gives no place where the receiver has none, and reports a damaged sentence", async () => {
    const { values, drops } = await read(
      lines(rmc("120000", "060524", "V"), gga("120001").replace("4830", "4930")),
    );
    expect([values, drops]).toMatchObject([
      [{ latitude: null }],
      [expect.stringMatching(/log:2: .*checksum/)],
    ]);
  });

  it("counts from midnight where no sentence has a date", async () => {
    expect((await read(lines(gga("000001.00"), gga("000002.00")))).times).toEqual(seconds(1, 2));
  });
});
