// The gate reads a line's text and touches no file. This looks at the files first, and tells it what the text does not show.

import { basename } from "node:path";
import type { ShellPart } from "../../../gate/action.ts";
import { withInsertions } from "../../../gate/shell/insertions.ts";
import { surveyComputed } from "./computed.ts";
import { surveyCopy } from "./copies.ts";
import { surveyGit } from "./git.ts";
import { surveyLosses } from "./losses.ts";
import type { Finding, Note, SurveyedLine, SurveyPlace } from "./place.ts";
import { surveySearch } from "./searches.ts";
import { surveyShadows } from "./shadows.ts";

type Look = (part: ShellPart, name: string, line: SurveyedLine) => Finding | Promise<Finding>;

const LOOKS: Look[] = [
  surveyComputed,
  surveySearch,
  surveyCopy,
  (part, name, line) => (name === "git" ? surveyGit(part, line) : {}),
  (part, _name, line) => surveyLosses(part, line),
  surveyShadows,
];

export interface Survey {
  parts: ShellPart[];
  /** What the shell is to run: the line, with the words that keep it from hidden files and configured programs. */
  line: string;
  /** What the model must know about the output. */
  notes: Note[];
}

export async function surveyLine(line: string, parts: ShellPart[], place: SurveyPlace): Promise<Survey> {
  const surveyed = { ...place, line, parts };
  const findings: Finding[] = [];
  const known: ShellPart[] = [];
  for (let part of parts) {
    const name = basename(part.words[0] ?? "");
    for (const look of LOOKS) {
      const finding = await look(part, name, surveyed);
      findings.push(finding);
      part = { ...part, ...finding.facts };
    }
    known.push(part);
  }
  return {
    parts: known,
    line: withInsertions(
      line,
      findings.flatMap(({ insertions = [] }) => insertions),
    ),
    notes: findings.flatMap(({ note }) => note ?? []),
  };
}
