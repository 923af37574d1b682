import { map, Subject } from "rxjs";

export function start(steps, sink) {
  const subject = new Subject();
  subject.pipe(...steps.map((step) => map(step))).subscribe(sink);
  return (value) => subject.next(value);
}
