export const TIMEOUT_OPTION = {
  long: "--timeout",
  type: "float",
  metavar: "SECONDS",
  description: "stop waiting after this long; the work goes on",
} as const;

export const ASYNC_OPTION = { long: "--async", description: "return the operation's name at once" } as const;

/** The options of every command that starts an operation. */
export const OPERATION_OPTIONS = [ASYNC_OPTION, TIMEOUT_OPTION] as const;
