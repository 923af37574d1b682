interface Closable {
  close(): Promise<void>;
}

export interface Share<Resource> {
  readonly resource: Resource;
  leave(): Promise<void>;
}

/** Lets the nodes of one thread share a port or a connection: the first to come opens it, and the last to leave closes it. */
export class Sharing<User, Resource extends Closable> {
  private readonly open = new Map<unknown, { users: Set<User>; opening: Promise<Resource> }>();
  private readonly closing = new Map<unknown, Promise<unknown>>();

  /** With no key, nothing is shared. `open` is given the set of users, which changes as they come and go. */
  async join(
    key: string | undefined,
    user: User,
    open: (users: ReadonlySet<User>) => Promise<Resource>,
  ): Promise<Share<Resource>> {
    const name = key ?? Symbol();
    const users = this.open.get(name)?.users ?? new Set<User>();
    // A port is free again only once its last opening has closed.
    const opening =
      this.open.get(name)?.opening ?? Promise.resolve(this.closing.get(name)).then(() => open(users));
    this.open.set(name, { users: users.add(user), opening });
    const leave = async (): Promise<void> => {
      if (!users.delete(user) || users.size > 0) return;
      this.open.delete(name);
      const closed = opening.then(
        (resource) => resource.close(),
        () => {},
      );
      const settled = Promise.allSettled([closed]);
      this.closing.set(name, settled);
      await settled;
      if (this.closing.get(name) === settled) this.closing.delete(name);
      await closed;
    };
    try {
      return { resource: await opening, leave };
    } catch (error) {
      await leave();
      throw error;
    }
  }
}
