#!/usr/bin/env node
// A command line over an HTTP API, with a secret, progress, a follow-up hint and both gates.

import { CLIError, CLISpec, runCli, secret, UsageError } from "belay";
import * as z from "zod";

const configModel = z.object({ url: z.url(), token: secret(z.string()) });

async function request({ config, signal }, method, ...segments) {
  // Encoding leaves dots alone, and a URL would read these as a step up its path.
  if (segments.some((segment) => /^\.{0,2}$/.test(segment))) throw new UsageError("That is not a site's id.");
  const url = new URL(segments.map(encodeURIComponent).join("/"), config.url);
  const response = await fetch(url, { method, signal, headers: { authorization: `Bearer ${config.token}` } });
  const body = await response.json();
  if (response.ok) return body;
  const code = response.status === 401 ? "UNAUTHENTICATED" : "UPSTREAM_ERROR";
  throw new CLIError(code, body.error, { details: { status: response.status, body } });
}

const Command = CLISpec.under({ configModel });
const SITE = { name: "SITE", type: "str", required: true, description: "an id that 'sites' shows" };

export const ANALYTICS = new CLISpec({
  name: "analytics",
  version: "1.0.0",
  description: "Read and reset page views",
  configModel,
  docs: { counting: "# Counting\n\nA view is one load of one page. Reloads count.\n" },
  subcommands: [
    new Command({
      name: "sites",
      description: "List the sites",
      async fn(inv) {
        const items = await request(inv, "GET", "sites");
        return { count: items.length, items, next: items[0] && `analytics top ${items[0].id}` };
      },
    }),
    new Command({
      name: "top",
      description: "Show a site's most viewed pages",
      positional: [SITE],
      options: [
        {
          short: "-n",
          long: "--limit",
          type: "int",
          default: 10,
          numericShorthand: true,
          description: "how many",
        },
      ],
      async fn(inv) {
        inv.progress(`Counting views of ${inv.texts[0]}`);
        const pages = await request(inv, "GET", "sites", inv.texts[0], "views");
        return pages.toSorted((a, b) => b.views - a.views).slice(0, inv.flags.limit);
      },
    }),
    new Command({
      name: "reset",
      description: "Erase a site's views",
      destructive: true,
      production: async (inv) => (await request(inv, "GET", "sites", inv.texts[0])).live,
      positional: [SITE],
      fn: async (inv) => ({
        erasedPages: (await request(inv, "DELETE", "sites", inv.texts[0], "views")).length,
      }),
    }),
  ],
});

await runCli(ANALYTICS);
