/** Turns texts into unit vectors that lie close together when the texts mean much the same. */
export interface Embedder {
  /** Names the model. Vectors of different names are never compared. */
  readonly name: string;
  embed(texts: string[]): Promise<Float32Array[]>;
}

export function toUnit(vector: Float32Array): Float32Array {
  const length = Math.hypot(...vector) || 1;
  return vector.map((value) => value / length);
}
