import { type ReactNode, useEffect, useState } from "react";
import { editor, live } from "../state/state.ts";

/** A run sends its counts twice a second. */
const STALE_AFTER_SECONDS = 5;

/** A command that is frozen keeps its socket open, and its last figures would pass for live ones. */
export function StaleBanner(): ReactNode {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    let last = live.state.figures;
    const timer = setInterval(() => {
      const { link, run } = editor.state;
      // A hidden page is sent nothing.
      const isAwaited = link === "open" && run.phase === "running" && !document.hidden;
      const isSilent = isAwaited && live.state.figures === last;
      last = live.state.figures;
      setSeconds((before) => (isSilent ? before + 1 : 0));
    }, 1_000);
    return () => clearInterval(timer);
  }, []);
  if (seconds < STALE_AFTER_SECONDS) return null;
  return (
    <div className="banner warning stale">
      Tutti has sent nothing for {seconds} s, so what you see is old.
    </div>
  );
}
