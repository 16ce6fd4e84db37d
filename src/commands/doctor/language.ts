import { findServer, languagesOf } from "../../language/servers.ts";
import type { Project } from "../../project/project.ts";
import { type Diagnosis, ok, warning } from "./finding.ts";

/** None is started, since that would run the project's code. */
export function checkLanguageServers({ root, cwd, env, settings }: Project): Diagnosis[] {
  const declared = settings.languageServers || {};
  const found: string[] = [];
  const problems: Diagnosis[] = [];
  for (const language of languagesOf(settings.languageServers)) {
    const { name } = language;
    const launch = findServer(language, cwd, { project: root, anchor: root, env });
    if (launch) found.push(`${name}: ${launch.argv[0]}`);
    else if (declared[name])
      problems.push(
        warning(`The server for ${name} is not installed.`, 'Install it, or correct "languageServers".'),
      );
  }
  return [ok(found.join("\n") || "None was found. See `belay docs language-servers`."), ...problems];
}
