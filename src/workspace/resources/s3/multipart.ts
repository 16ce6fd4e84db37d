import { NEVER } from "../bulk.ts";
import { FileError } from "../resource.ts";
import type { BucketOperation, Condition, S3Headers, S3Request, Transport } from "./transport.ts";
import { rootNamed, textOf } from "./xml.ts";

/** Bytes to send, or the headers that name a stretch of an object which the store has. */
export type Part = Pick<S3Request, "body" | "headers">;

/** Where an object goes, with its metadata. */
export interface Destination {
  key: string;
  headers: S3Headers;
  condition?: Condition;
}

export const PART_BYTES = 8 * 2 ** 20;

/** An upload has at most 10,000 parts, so from the middle on they grow, which reaches the largest object's size. */
export const partBytes = (index: number): number =>
  PART_BYTES * 2 ** Math.max(0, Math.ceil((index - 5000) / 560));

const escapeXml = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/** Makes one object of parts. It appears whole or not at all. */
export async function uploadInParts(
  transport: Transport,
  { key, headers, condition }: Destination,
  parts: AsyncIterable<Part> | Part[],
  operation: BucketOperation,
): Promise<void> {
  const missing = (what: string) =>
    new FileError("EIO", operation.path, `the store gave no ${what} in a multipart upload`);
  const begun = await transport.exchange({ method: "POST", key, query: { uploads: "" }, headers }, operation);
  const uploadId = textOf("UploadId", rootNamed("InitiateMultipartUploadResult", begun.text));
  if (!uploadId) throw missing("id");
  try {
    const stored: string[] = [];
    for await (const part of parts) {
      const partNumber = String(stored.length + 1);
      const reply = await transport.exchange(
        { method: "PUT", key, query: { partNumber, uploadId }, ...part },
        operation,
      );
      const etag = textOf("ETag", rootNamed("CopyPartResult", reply.text)) ?? reply.etag;
      if (!etag) throw missing("ETag");
      stored.push(`<Part><PartNumber>${partNumber}</PartNumber><ETag>${escapeXml(etag)}</ETag></Part>`);
    }
    const body = Buffer.from(`<CompleteMultipartUpload>${stored.join("")}</CompleteMultipartUpload>`);
    const ended = await transport.exchange(
      { method: "POST", key, query: { uploadId }, body, condition },
      operation,
    );
    if (!rootNamed("CompleteMultipartUploadResult", ended.text)) throw missing("result");
  } catch (error) {
    // Parts that are left behind are charged for. This goes out even if the line was cancelled.
    await transport
      .exchange({ method: "DELETE", key, query: { uploadId } }, { ...operation, signal: NEVER })
      .catch(() => {});
    throw error;
  }
}
