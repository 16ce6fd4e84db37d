import { join } from "node:path";
import { CLIError } from "../../core/errors.ts";
import { homeFolder } from "../../core/folders.ts";
import { secretScrubber } from "../../core/secret-patterns.ts";
import { cut } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import { textOf, userMessage } from "../../models/message.ts";
import type { Model } from "../../models/model.ts";
import { chooseModel } from "../../project/models/choose.ts";
import { connectModel } from "../../project/models/connect.ts";
import type { Keys } from "../../project/models/credentials.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import { openProject, type Project } from "../../project/project.ts";
import { openSkills } from "../../project/skills.ts";
import { lastModel, readTranscript } from "../../run/sessions.ts";
import type { Transcript } from "../../sessions/transcript.ts";
import { CAPTURE_SYSTEM, draftOf, outlineOf, withoutParticulars } from "../../skills/capture.ts";
import { refuseIfBlocked, scanFiles } from "../../skills/scan/scan.ts";
import { SKILL_FILE, type SkillSummary } from "../../skills/skill.ts";
import { trustFlag } from "../person.ts";
import { draftFolder, loadLine } from "./create.ts";
import type { SkillsInvocation } from "./target.ts";

const MAX_OUTLINE_BYTES = 200_000;
const MAX_DRAFT_TOKENS = 8192;

interface Flags extends Keys {
  focus?: string;
  user: boolean;
  force: boolean;
  model?: string;
}

function finishedSession(project: Project, id: string | undefined): Transcript {
  const transcript = readTranscript(project, id);
  const last = transcript.messages.at(-1);
  if (last?.role === "assistant" && !last.content.some(({ type }) => type === "call")) return transcript;
  const advice = "Let it finish, or name another with --session-id.";
  throw new CLIError("FAILED", `The session ${transcript.id} stopped before its last answer. ${advice}`);
}

/** By default the session goes only to the model that has already seen it. */
async function openModel(flags: Flags, sessionId: string, project: Project): Promise<Model> {
  const table = providerTableOf(project);
  const options = { model: flags.model };
  const selection = await chooseModel(options, lastModel(project, sessionId), flags, table, project);
  return connectModel(selection, options, flags, table, project);
}

function scrubberFor(project: Project): (text: string) => string {
  const hideSecrets = secretScrubber(project);
  const folders: [string, string][] = [
    [project.root, "<project>"],
    [homeFolder(project.env), "~"],
  ];
  return (text) => withoutParticulars(hideSecrets(text), folders);
}

function alreadyCovered(id: string): CLIError {
  return new CLIError(
    "ALREADY_EXISTS",
    `The skill '${id}' already covers this. Improve it, or pass --force to draft another.`,
    {
      details: { duplicateOf: id },
    },
  );
}

async function similarSkills(id: string, about: string, project: Project): Promise<SkillSummary[]> {
  return (await openSkills(project).search(cut(`${id.replaceAll("-", " ")} ${about}`, 1000))).items;
}

export async function capture(id: string, flags: Flags, inv: SkillsInvocation): Promise<object> {
  // The draft is a live skill in the model's own words.
  const folder = draftFolder(id, flags.user, inv);
  const project = await openProject(inv, trustFlag(inv));
  const transcript = finishedSession(project, inv.globals.sessionId);
  const model = await openModel(flags, transcript.id, project);
  const scrub = scrubberFor(project);
  const focus = flags.focus && scrub(flags.focus);
  const similar = flags.force ? [] : await similarSkills(id, focus ?? scrub(transcript.title), project);
  if (similar.some((skill) => skill.id === id)) throw alreadyCovered(id);

  inv.progress(`Drafting ${id} with ${model.name}`);
  // At three bytes a token or more, this leaves a third of the window for the answer.
  const session = outlineOf(transcript, scrub, Math.min(MAX_OUTLINE_BYTES, 2 * model.contextTokens()));
  const existing = similar.map(({ id, description }) => ({ id, description }));
  const { message } = await model.complete({
    system: CAPTURE_SYSTEM,
    messages: [userMessage(JSON.stringify({ name: id, focus, existing, session }))],
    tools: [],
    maxTokens: MAX_DRAFT_TOKENS,
    signal: inv.signal,
    onEvent(event) {
      if (event.type === "retry") inv.warn(`${event.reason} Retrying.`);
    },
  });
  const { bundle, evals, duplicateOf } = draftOf(textOf(message), id, similar, scrub);
  if (duplicateOf) throw alreadyCovered(duplicateOf);
  const scan = scanFiles(bundle.files);
  refuseIfBlocked("the draft", scan);

  for (const { path, content } of bundle.files) writeWhole(join(folder, path), content);
  return {
    message: `Drafted ${id}. Read it before you rely on it or publish it.`,
    id,
    path: join(folder, SKILL_FILE),
    session: transcript.id,
    evals,
    verdict: scan.verdict,
    findings: scan.findings.length ? scan.findings : undefined,
    next: loadLine(id, inv),
  };
}
