export interface PinnedFile {
  path: string;
  bytes: number;
  sha256: string;
}

/** A model of SmolLM3's architecture, as its maker publishes it on the Hugging Face hub. */
export interface WeightsSource {
  title: string;
  name: string;
  revision: string;
  /** The name of the GGUF file that is built from it. Change it whenever that file's content would change. */
  cachedAs: string;
  config: PinnedFile;
  tokenizer: PinnedFile;
  template: PinnedFile;
  weights: PinnedFile[];
}

/** Trained to call tools. Apache-2.0, 6.2 GB to download and 1.8 GB to keep. */
export const SMOLLM3: WeightsSource = {
  title: "SmolLM3-3B",
  name: "HuggingFaceTB/SmolLM3-3B",
  revision: "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
  cachedAs: "SmolLM3-3B-Q4_0.gguf",
  config: {
    path: "config.json",
    bytes: 1915,
    sha256: "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1",
  },
  tokenizer: {
    path: "tokenizer.json",
    bytes: 17_208_819,
    sha256: "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005",
  },
  template: {
    path: "chat_template.jinja",
    bytes: 5572,
    sha256: "a67c8ce5792ac7cabbdd2c00d55bcea8e5f634408502ac27473e5a02366cab39",
  },
  weights: [
    {
      path: "model-00001-of-00002.safetensors",
      bytes: 4_966_315_264,
      sha256: "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
    },
    {
      path: "model-00002-of-00002.safetensors",
      bytes: 1_183_919_744,
      sha256: "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
    },
  ],
};
