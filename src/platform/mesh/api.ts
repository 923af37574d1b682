import type { Mesh, MeshOptions } from "./types.ts";

/** Writes a new mesh key that only its owner may read. It never replaces a file. */
export async function createMeshKey(file: string): Promise<void> {
  await (await import("./key-file.ts")).writeNewKey(file);
}

/** Makes this process a peer. With nobody to join, it is a mesh of one that others can join. */
export async function joinMesh(options: MeshOptions): Promise<Mesh> {
  return (await import("./member.ts")).Member.join(options);
}
