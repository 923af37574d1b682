import { resolve } from "node:path";

/**
 * What is both granted and run: the system would read `link/..` otherwise than a grant does. A bare name is looked
 * up in PATH, and any other starts from the folder that the program runs in.
 */
export function programPath(program: string, cwd: string): string {
  return /[/\\]/.test(program) ? resolve(cwd, program) : program;
}
