import type { JsonObject } from "../../core/formats/json.ts";

// The part of node-llama-cpp that is used here. It is an add-on, so its own types are not there to import.

export interface FunctionCallItem {
  type: "functionCall";
  name: string;
  params: JsonObject;
  result: string;
  startsNewChunk: boolean;
}

export type HistoryItem =
  { type: "system" | "user"; text: string } | { type: "model"; response: (string | FunctionCallItem)[] };

export interface Sequence {
  contextSize: number;
  tokenMeter: { usedInputTokens: number; usedOutputTokens: number };
}

/** Opaque: the library makes one, and takes it back. */
export type Grammar = object;

interface GenerateOptions {
  functions?: Record<string, { description: string; params: JsonObject }>;
  documentFunctionParams?: boolean;
  grammar?: Grammar;
  maxTokens: number;
  temperature?: number;
  topP?: number;
  seed?: number;
  repeatPenalty?: false;
  customStopTriggers?: string[];
  budgets: { thoughtTokens: number };
  signal: AbortSignal;
  onResponseChunk(chunk: { type?: "segment"; text: string }): void;
  contextShift: { strategy(): never };
}

export interface LlamaChat {
  generateResponse(
    history: HistoryItem[],
    options: GenerateOptions,
  ): Promise<{
    functionCalls?: { functionName: string; params: unknown }[];
    metadata: { stopReason: string };
  }>;
}

type Detokenize = (tokens: readonly number[], showsSpecial?: boolean) => string;

export interface LoadedModel {
  fileInfo: { metadata: { tokenizer: { ggml: { model: string; tokens: string[]; token_type: number[] } } } };
  detokenize: Detokenize;
  tokenize: (text: string) => number[];
  fileInsights: { totalParameters: number };
  createContext(options: { contextSize: { max: number } }): Promise<{ getSequence(): Sequence }>;
}

export interface LlamaLibrary {
  getLlama(options: {
    build: "never";
    logLevel: "disabled";
    progressLogs: false;
    maxThreads: number;
  }): Promise<{
    loadModel(options: { modelPath: string }): Promise<LoadedModel>;
    createGrammarForJsonSchema(schema: JsonObject): Promise<Grammar>;
  }>;
  LlamaChat: new (options: { contextSequence: Sequence }) => LlamaChat;
  resolveModelFile(
    uri: string,
    options: {
      directory: string;
      cli: false;
      signal: AbortSignal;
      endpoints?: { huggingFace: string };
      onProgress(status: { totalSize: number; downloadedSize: number }): void;
    },
  ): Promise<string>;
}
