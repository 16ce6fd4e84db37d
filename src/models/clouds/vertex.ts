// Vertex AI serves Claude on the Messages wire at Anthropic's path, and every other model on Chat.

import { UsageError } from "../../core/errors.ts";
import type { Provider } from "../providers.ts";
import { bearer, type Credential } from "../wires/wire.ts";
import { below, type Cloud, type CloudContext, fromChain, loadLibrary, nameIn } from "./cloud.ts";

interface AuthClient {
  quotaProjectId?: string;
  getAccessToken(): Promise<{ token?: string | null }>;
}

/** What is used of `google-auth-library`. */
interface Library {
  GoogleAuth: new (options: {
    scopes: string;
    projectId: string | undefined;
  }) => { getClient(): Promise<AuthClient>; getProjectId(): Promise<string> };
}

/** `url` is that of one location in one project. */
interface Access extends Pick<Cloud, "url" | "credential"> {
  /** The project that a person's own sign-in is charged to. */
  quotaProject?: string;
}

const SCOPE = "https://www.googleapis.com/auth/cloud-platform";
const ADVICE = "Run 'gcloud auth application-default login'";

const PROJECT_VARIABLES = ["GOOGLE_VERTEX_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"];
const LOCATION_VARIABLES = ["GOOGLE_VERTEX_LOCATION", "GOOGLE_CLOUD_LOCATION"];
const CLAUDE_PROJECT_VARIABLE = "ANTHROPIC_VERTEX_PROJECT_ID";
const CLAUDE_LOCATION_VARIABLE = "CLOUD_ML_REGION";

/** An older project's id starts with a domain and a colon. */
const PROJECT_ID = /^\w[\w.:-]*$/;
const LOCATION_PATH = /^.*\/projects\/[^/]+\/locations\/[^/]+/;

const isClaude = (model: string) => model.startsWith("claude-");

function hostOf(location: string): string {
  if (location === "global") return "aiplatform.googleapis.com";
  if (location === "us" || location === "eu") return `aiplatform.${location}.rep.googleapis.com`;
  return `${location}-aiplatform.googleapis.com`;
}

/** Anthropic's own variables come first for Claude. Its region may lack Gemini, so that is for Claude alone. */
function placeOf({ env, model }: CloudContext): { project: string | undefined; location: string } {
  const [projects, locations] = isClaude(model)
    ? [
        [CLAUDE_PROJECT_VARIABLE, ...PROJECT_VARIABLES],
        [CLAUDE_LOCATION_VARIABLE, ...LOCATION_VARIABLES],
      ]
    : [[...PROJECT_VARIABLES, CLAUDE_PROJECT_VARIABLE], LOCATION_VARIABLES];
  return { project: nameIn(env, projects, PROJECT_ID), location: nameIn(env, locations) ?? "global" };
}

/** The user's own URL may name the project and the location itself. */
function locationUrl(context: CloudContext, project: string | undefined): URL {
  const { location } = placeOf(context);
  const url = new URL(context.url ?? `https://${hostOf(location)}`);
  const [whole] = LOCATION_PATH.exec(url.pathname) ?? [];
  if (whole) return Object.assign(url, { pathname: whole });
  if (!project) throw new UsageError(`${context.provider.name} needs a project. Set GOOGLE_CLOUD_PROJECT.`);
  return below(url, `${url.pathname === "/" ? "/v1" : ""}/projects/${project}/locations/${location}`);
}

/** Application Default Credentials. The library keeps each token, and fetches the next shortly before it ends. */
async function withChain(context: CloudContext, projectId: string | undefined): Promise<Access> {
  const { GoogleAuth } = await loadLibrary<Library>("vertex", context);
  const auth = new GoogleAuth({ scopes: SCOPE, projectId });
  const client = await fromChain(auth.getClient(), ADVICE, context);
  const quotaProject = client.quotaProjectId;
  const project = projectId ?? (await auth.getProjectId().catch(() => quotaProject));
  async function credential(): Promise<Credential> {
    const value = (await fromChain(client.getAccessToken(), ADVICE, context)).token ?? "";
    context.secrets.add(value);
    return { kind: "token", value, source: "Google's credential chain" };
  }
  return { url: locationUrl(context, project), credential, quotaProject };
}

async function accessOf(context: CloudContext): Promise<Access> {
  const { project } = placeOf(context);
  if (!context.openKey) return withChain(context, project);
  const url = locationUrl(context, project);
  return { url, credential: await context.openKey(url) };
}

/** Google's examples for OpenAI's libraries pass an access token as the key, so one is known by its start. */
function proofOf(credential: Credential): Record<string, string> {
  const isToken = credential.kind === "token" || credential.value.startsWith("ya29.");
  return isToken ? bearer(credential) : { "x-goog-api-key": credential.value };
}

/** The row describes Gemini, whose limits on schemas Claude does not have. */
function rowFor({ provider, model }: CloudContext): Provider {
  const withFields = (fields: object) => ({
    ...provider,
    hasFixedWire: true,
    extraBody: { ...fields, ...provider.extraBody },
  });
  if (!isClaude(model))
    return { ...withFields({ model: model.includes("/") ? model : `google/${model}` }), wire: "chat" };
  const fields = { model: undefined, anthropic_version: "vertex-2023-10-16" };
  return { ...withFields(fields), wire: "messages", narrowSchemas: false };
}

function pathOf(model: string): string {
  if (!isClaude(model)) return "/endpoints/openapi/chat/completions";
  const name = encodeURIComponent(model).replaceAll("%40", "@");
  return `/publishers/anthropic/models/${name}:streamRawPredict`;
}

export async function openVertex(context: CloudContext): Promise<Cloud> {
  const { quotaProject, ...access } = await accessOf(context);
  const url = below(access.url, pathOf(context.model));
  const charged: Record<string, string> = quotaProject ? { "x-goog-user-project": quotaProject } : {};
  return {
    ...access,
    provider: rowFor(context),
    route: {
      address: async (_wireUrl, credential) => ({ url, headers: { ...proofOf(credential), ...charged } }),
    },
  };
}
