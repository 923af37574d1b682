const EVENTS: readonly string[] = ["uncaughtException", "unhandledRejection"];

/** As it starts, a module from Emscripten adds handlers that would end the process at any stray error. */
export function withoutProcessHandlers<Module>(start: () => Module): Module {
  const emitter: NodeJS.EventEmitter = process;
  const before = new Set(EVENTS.flatMap((event) => emitter.listeners(event)));
  try {
    return start();
  } finally {
    for (const event of EVENTS) {
      for (const handler of emitter.listeners(event))
        if (!before.has(handler)) emitter.off(event, handler as () => void);
    }
  }
}
