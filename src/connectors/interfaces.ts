// This machine's IPv4 interfaces.
import { type NetworkInterfaceInfo, networkInterfaces } from "node:os";
import { isLoopback } from "./hosts.ts";

export const ANY_ADDRESS = "0.0.0.0";

export function ownInterfaces(): NetworkInterfaceInfo[] {
  return Object.values(networkInterfaces()).flatMap((all = []) =>
    all.filter(({ family }) => family === "IPv4"),
  );
}

export function isOwnAddress(address: string): boolean {
  return (
    isLoopback(address) || address === ANY_ADDRESS || ownInterfaces().some((own) => own.address === address)
  );
}

export function bytesOfAddress(address: string): number[] {
  return address.split(".").map(Number);
}

/** This machine's interface on the network that `address` is on, or else its first that leads anywhere. */
export function interfaceTowards(address: string): NetworkInterfaceInfo | undefined {
  const all = ownInterfaces();
  const theirs = bytesOfAddress(address);
  const isNear = (own: NetworkInterfaceInfo): boolean => {
    const mask = bytesOfAddress(own.netmask);
    return bytesOfAddress(own.address).every(
      (byte, at) => ((byte ^ (theirs[at] ?? 0)) & (mask[at] ?? 0)) === 0,
    );
  };
  return all.find(isNear) ?? all.find(({ internal }) => !internal);
}
