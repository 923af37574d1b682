import type { Command } from "commander";

export function addSimulateCommand(_program: Command): void {}
