// The error of tools.

/** A failure whose message is for the model, and says what to do next. It is shown without its frames. */
export class ToolError extends Error {
  override name = "ToolError";
}
