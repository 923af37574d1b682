import { allOf, type Eventually } from "../../core/eventually.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import type { NodeStats } from "../../engine/observe/stats.ts";
import type { Outbox } from "../channel/outbox.ts";
import type { Claim } from "../run/messages.ts";
import { CallServer } from "../spread/call-server.ts";
import { Instance } from "./instance.ts";
import { SensorInstance } from "./sensor-instance.ts";
import type { Site } from "./site.ts";

/** A node that has lost its peer and come back waits this long at most for its old self to let go of a port. */
const LONGEST_CLOSING: Micros = 5 * SECOND;

/** What one peer runs of one workflow, kept in line with the table of owners. */
export class Residents {
  readonly instances = new Map<number, Instance>();
  readonly sensors = new Set<SensorInstance>();
  readonly servers = new Map<number, CallServer>();
  private readonly site: Site;
  private readonly wake: () => void;
  private readonly closing = new Map<Promise<void>, Micros>();
  private ownedNodes: readonly number[] = [];

  constructor(site: Site, wake: () => void) {
    this.site = site;
    this.wake = wake;
  }

  /** Whether the sensors that stay here have opened. A missing input must be found before an output is emptied. */
  get fixedSensorsAreOpen(): boolean {
    const { shape, claims, self } = this.site;
    const own = shape.sensors.filter((node) => this.site.isFixed(node) && claims.of(node)?.peer === self);
    return own.every((node) => this.sensorInstanceOf(node)?.isOpen);
  }

  /** The nodes that the table gives to this peer. */
  owned(): readonly number[] {
    return this.ownedNodes;
  }

  onClaim({ node, peer, state }: Claim): void {
    const others = this.ownedNodes.filter((other) => other !== node);
    const owns = peer === this.site.self && state !== "vacated";
    this.ownedNodes = owns ? [...others, node].sort((a, b) => a - b) : others;
  }

  closeSuperseded(): void {
    const holds = (node: number, epoch: number): boolean => {
      const claim = this.site.claims.of(node);
      return claim?.epoch === epoch && claim.state !== "vacated";
    };
    for (const [node, instance] of this.instances) {
      if (holds(node, instance.epoch)) continue;
      this.instances.delete(node);
      this.awaitClosing(instance.close());
    }
    for (const instance of this.sensors) {
      if (holds(instance.nodes[0] as number, instance.epoch)) continue;
      this.sensors.delete(instance);
      this.awaitClosing(instance.close());
    }
  }

  startOwned(): void {
    const { site } = this;
    if ([...this.closing.values()].some((since) => site.clock.now() - since < LONGEST_CLOSING)) return;
    for (const node of this.owned()) {
      const { epoch = 0, state } = site.claims.of(node) ?? {};
      if (!site.shape.isSensor(node)) {
        if (!this.instances.has(node) && this.fixedSensorsAreOpen)
          this.instances.set(node, new Instance(site, node, epoch));
      } else if (state === "held" && !this.sensorInstanceOf(node)) {
        const together = site.isFixed(node)
          ? site.shape.sensors.filter((sensor) => site.isFixed(sensor))
          : [node];
        const instance = new SensorInstance(site, together, epoch, this.wake);
        this.sensors.add(instance);
        instance.open(this.wake);
      }
    }
  }

  tick(): void {
    for (const instance of this.sensors) instance.tick();
    for (const instance of this.instances.values()) instance.tick();
  }

  sensorInstanceOf(node: number): SensorInstance | undefined {
    for (const instance of this.sensors) if (instance.sensors.has(node)) return instance;
    return undefined;
  }

  outboxTo(node: number, input: number): Outbox | undefined {
    const edge = this.site.shape.inputs(node)[input];
    const sender = edge && (this.instances.get(edge.from) ?? this.sensorInstanceOf(edge.from));
    return sender?.outboxes.find((outbox) => outbox.edge === edge);
  }

  serverOf(node: number): CallServer {
    const server = this.servers.get(node) ?? new CallServer(this.site, node);
    this.servers.set(node, server);
    return server;
  }

  closeServer(node: number): void {
    this.awaitClosing(this.servers.get(node)?.close());
    this.servers.delete(node);
  }

  applyBehavior(node: number): void {
    const behavior = this.site.behaviorOf(node);
    this.instances.get(node)?.setBehavior(behavior);
    this.sensorInstanceOf(node)?.setBehavior(node, behavior);
  }

  statsOf(node: number): NodeStats | undefined {
    return this.instances.get(node)?.stage.stats() ?? this.sensorInstanceOf(node)?.sensors.get(node)?.stats();
  }

  /** Senders first, so that each node has been given all that there is before it stops taking it. */
  drain(): boolean {
    const instances = [...this.instances].sort(([a], [b]) => a - b).map(([, instance]) => instance);
    return (
      [...this.sensors].filter((instance) => !instance.drain()).length === 0 &&
      instances.every((instance) => instance.drain())
    );
  }

  /** Their counters can still be read. */
  close(): Eventually {
    for (const part of [...this.sensors, ...this.instances.values(), ...this.servers.values()]) {
      this.awaitClosing(part.close());
    }
    return allOf([...this.closing.keys()]);
  }

  private awaitClosing(closing: Eventually): void {
    if (!closing) return;
    this.closing.set(closing, this.site.clock.now());
    void closing.then(() => {
      this.closing.delete(closing);
      this.wake();
    });
  }
}
