export { defineOperator } from "./core/operator.ts";
