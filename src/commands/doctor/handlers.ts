import { CLIError, toEnvelope } from "../../core/errors.ts";
import { printable } from "../../core/text.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import type { Resolved } from "../../program/node.ts";
import { survey } from "../permissions/trust-handlers.ts";
import { trustFlag } from "../person.ts";
import { examine, type Report } from "./report.ts";
import { openDestination } from "./support/destination.ts";
import { masked } from "./support/evidence.ts";
import { checkLabel } from "./support/handlers.ts";
import { sendParcel } from "./support/send.ts";

type Invocation = CLIInvocation<{ noLogs: boolean; ticket?: string }>;

const STATUS_WIDTH = "warning".length + 2;

const reportOf = (inv: Invocation) =>
  examine(inv, { trusted: trustFlag(inv), logs: !inv.flags.noLogs, survey });

const indented = (text: string, width: number) => text.replaceAll("\n", `\n${" ".repeat(width)}`);

/** A table would fold a detail of several lines, and push each fix far to the right. */
function toText({ version, platform, items, logs = [], message }: Report): string {
  const nameWidth = Math.max(...items.map(({ check }) => check.length)) + 2;
  const checks = items.map(({ check, status, detail, fix }) => {
    const text = indented(fix ? `${detail}\nFix: ${fix}` : detail, STATUS_WIDTH + nameWidth);
    return status.padEnd(STATUS_WIDTH) + check.padEnd(nameWidth) + text;
  });
  const recent = logs.map(({ source, at, text }) => indented(`${source}, ${at}:\n${text}`, 2));
  const sections = [`Belay ${version} on ${platform}`, checks.join("\n"), ...recent, message];
  return `${printable(sections.join("\n\n"))}\n`;
}

/** The checks run before the gate, so that the report which a person approves is the one that is sent. */
async function upload(ticket: string, inv: Invocation): Promise<Resolved> {
  checkLabel("--ticket", ticket);
  const destination = openDestination(inv);
  // Masking changes only the text in it.
  const report = masked(await reportOf(inv), inv) as unknown as Report;
  const parcel = { identity: ticket, parts: [{ kind: "report", fields: { ticket, report } } as const] };
  return {
    preview: `This report would go to ${destination.recipient}:\n\n${toText(report).trimEnd()}`,
    run: async () => ({ ...(await sendParcel(parcel, destination, inv)), ticket }),
  };
}

async function show(inv: Invocation): Promise<IOResult> {
  const report = await reportOf(inv);
  const stdout = toText(report);
  if (report.items.every(({ status }) => status !== "failed")) return new IOResult({ stdout, data: report });
  const { message, ...details } = report;
  const data = toEnvelope(new CLIError("CHECK_FAILED", message, { details }));
  return new IOResult({ stdout, exitCode: 1, data });
}

export async function resolveDoctor(inv: Invocation): Promise<Resolved> {
  const { ticket } = inv.flags;
  return ticket === undefined ? { run: () => show(inv) } : upload(ticket, inv);
}
