export { writeAtomically } from "../connectors/write-atomically.ts";
