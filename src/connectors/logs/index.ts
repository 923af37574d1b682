import type { Operator } from "../../core/operator.ts";
import { logIn } from "./log-in.ts";
import { logOut } from "./log-out.ts";

export const logOperators: readonly Operator[] = [logIn, logOut];
