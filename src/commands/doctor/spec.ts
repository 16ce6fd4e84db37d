import { BuiltinSpec } from "../../program/own-spec.ts";

export const DOCTOR = new BuiltinSpec({
  name: "doctor",
  description: "Check the set-up, and say how to fix what is wrong",
  epilog: "It shows no credential, and sends nothing without --ticket. It exits 1 if a check fails.",
  options: [
    { long: "--no-logs", description: "leave out the recent logs" },
    {
      long: "--ticket",
      type: "str",
      metavar: "ID",
      description: "upload the report to support, for this ticket; asks first",
    },
  ],
  destructive: true,
  effect: ({ flags }) => (flags.ticket === undefined ? "read" : "destructive"),
  resolve: async (inv) => (await import("./handlers.ts")).resolveDoctor(inv),
});
