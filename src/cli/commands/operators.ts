import type { Command } from "commander";

export function addOperatorsCommand(_program: Command): void {}
