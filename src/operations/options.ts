/** A background run of the agent: the one kind that can wait for a person, and go on afterwards. */
export const AGENT_KIND = "agent";

export const TIMEOUT_OPTION = {
  long: "--timeout",
  type: "float",
  metavar: "SECONDS",
  description: "stop waiting after this long, or never if 0; the work goes on",
} as const;

const ASYNC_OPTION = { long: "--async", description: "return the operation's name at once" } as const;

/** The options of every command that starts an operation. */
export const OPERATION_OPTIONS = [ASYNC_OPTION, TIMEOUT_OPTION] as const;

export const WORKER_OPTIONS = [
  {
    long: "--concurrency",
    type: "int",
    metavar: "N",
    default: 2,
    description: "how many operations to run at once",
  },
  {
    long: "--lease",
    type: "float",
    metavar: "SECONDS",
    default: 30,
    description: "how long it may be silent before it is given up for dead",
  },
] as const;

/** For a list of what operations have done, which grows without end. */
export const LIMIT_OPTION = {
  long: "--limit",
  type: "int",
  metavar: "N",
  default: 20,
  description: "the most to show; 0 for all",
} as const;
