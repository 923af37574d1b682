#!/usr/bin/env node
import module from "node:module";

// From Node 22 on, compiled code is kept between runs. The command is loaded after this, so that it gains too.
(module as { enableCompileCache?(): void }).enableCompileCache?.();
await import("./main.ts");
