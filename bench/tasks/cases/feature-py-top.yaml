kind: feature
language: py
prompt: give wordfreq.py a --top N option that prints only the N most common words. without it, it should print all of them like now
files:
  wordfreq.py: |
    import argparse
    from collections import Counter


    def main():
        parser = argparse.ArgumentParser(description="Count the words in a file.")
        parser.add_argument("file")
        args = parser.parse_args()
        with open(args.file) as file:
            counts = Counter(file.read().lower().split())
        for word, count in counts.most_common():
            print(word, count)


    if __name__ == "__main__":
        main()
  sample.txt: |
    the cat saw the other cat by the door
check: |
  import pathlib, subprocess
  pathlib.Path("other.txt").write_text("c b B a a a")
  def run(*flags):
      return subprocess.check_output(["python3", "wordfreq.py", "other.txt", *flags], text=True)
  assert run() == run("--top", "9") == "a 3\nb 2\nc 1\n"
  assert run("--top", "2") == "a 3\nb 2\n"
solution:
  - {
      file: wordfreq.py,
      replace: "    args =",
      with: "    parser.add_argument(\"--top\", type=int)\n    args =",
    }
  - { file: wordfreq.py, replace: most_common(), with: most_common(args.top) }
