/** Whether a `use` names a sub-workflow's file. */
export function isWorkflowFile(use = ""): boolean {
  return /\.(?:ya?ml|json)$/i.test(use);
}
