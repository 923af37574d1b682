import type { Command } from "commander";

export function addPlanCommand(_program: Command): void {}
