/** Work that is done at once where it can be, so that a simulation of synchronous operators needs no promise. */
export type Eventually<T = void> = T | Promise<T>;

export function andThen<T, Next>(work: Eventually<T>, next: (done: T) => Eventually<Next>): Eventually<Next> {
  return work instanceof Promise ? work.then(next) : next(work);
}

/** Runs `work`, and gives what it throws or rejects with to `onError`. */
export function guarded(work: () => Eventually, onError: (error: unknown) => void): Eventually {
  try {
    const done = work();
    return done instanceof Promise ? done.catch(onError) : undefined;
  } catch (error) {
    onError(error);
  }
}

export function allOf(works: readonly Eventually[]): Eventually {
  if (works.some((work) => work instanceof Promise)) return Promise.all(works).then(() => {});
}
