import * as z from "zod/mini";
import { CLIError } from "../../core/errors.ts";
import { decodeText } from "../../core/files.ts";
import { parseJson } from "../../core/formats/json.ts";
import { readBody, sendRequest } from "../../core/http/request.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Selection } from "../select.ts";
import { apiUrl, bearer } from "../wires/wire.ts";
import { type Embedder, toUnit } from "./embedder.ts";

const MAX_REPLY_BYTES = 32 * 2 ** 20;

/** A local server may have to load the model first. */
const FIRST_BYTE_MS = 120_000;

const REPLY = z.object({
  data: z.array(z.object({ index: z.optional(z.number()), embedding: z.array(z.number()) })),
});

/** A provider's `/v1/embeddings`, as OpenAI defines it and most others copy it. */
export function endpointEmbedder(
  { provider, model }: Selection,
  endpoint: Endpoint,
  signal: AbortSignal,
): Embedder {
  const url = apiUrl(endpoint.url, "/embeddings");
  async function embed(input: string[]): Promise<Float32Array[]> {
    const response = await sendRequest({
      url,
      method: "POST",
      headers: {
        "content-type": "application/json",
        ...bearer(await endpoint.credential()),
        ...provider.headers,
      },
      body: JSON.stringify({ model, input }),
      env: endpoint.env,
      signal,
      firstByteTimeoutMs: FIRST_BYTE_MS,
    });
    const text = decodeText(await readBody(response, MAX_REPLY_BYTES));
    const rows = REPLY.safeParse(parseJson(text)).data?.data;
    if (rows?.length !== input.length) {
      const answer = `HTTP ${response.status}: ${ellipsize(oneLine(text), 300)}`;
      throw new CLIError("UPSTREAM_ERROR", `${provider.name} gave no embeddings for ${model} (${answer}).`);
    }
    rows.sort((a, b) => (a.index ?? 0) - (b.index ?? 0));
    return rows.map(({ embedding }) => toUnit(Float32Array.from(embedding)));
  }
  return { name: `${provider.id}/${model}`, embed };
}
