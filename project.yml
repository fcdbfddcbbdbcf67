title: "spacy-igt: automatic interlinear glossing"
description: >
  Train a glosser on a corpus of interlinear glossed text, score it, and package it as a wheel.
  To use your own corpus, run `spacy project run all . --vars.corpus PATH`.

vars:
  # A file or directory in any readable format. Files or directories in it named train, dev and test
  # define the split; with no dev, about a tenth of the texts is held out for scoring.
  corpus: "assets/turkish"
  config: "configs/default.cfg"
  translation_model: "auto"
  # The model installs and loads as igt_NAME.
  name: "glosser"
  version: "0.1.0"
  # It has a subdirectory for each language, with train.txt and dev.txt.
  benchmark_data: "assets/sigmorphon"
  benchmark_languages: "git,lez,ntu,nyb,ddo,usp"
  # The papers' data, laid out as docs/results/papers.md says. The slowest languages come last.
  papers_data: "assets/papers"
  odin_languages: "nob,ita,tur,rus,jpn,kor"
  upstream: "https://raw.githubusercontent.com/sigmorphon/2023glossingST/main/data"

directories: ["assets", "corpus", "training", "metrics", "packages"]

# The SIGMORPHON 2023 glossing data (Ginn et al. 2023), licensed for non-commercial use.
# Only the benchmark needs it: `spacy project assets --extra`.
assets:
  - dest: "assets/sigmorphon/git/train.txt"
    url: "${vars.upstream}/Gitksan/git-train-track2-uncovered"
    checksum: "15aa73825000ed8e1ed8f1cf2745bb41"
    extra: true
  - dest: "assets/sigmorphon/git/dev.txt"
    url: "${vars.upstream}/Gitksan/git-dev-track2-uncovered"
    checksum: "2274de24d32bf962bcea048758bda663"
    extra: true
  - dest: "assets/sigmorphon/lez/train.txt"
    url: "${vars.upstream}/Lezgi/lez-train-track2-uncovered"
    checksum: "4e48962b1c38b0ca5a0cfb51c3ad3599"
    extra: true
  - dest: "assets/sigmorphon/lez/dev.txt"
    url: "${vars.upstream}/Lezgi/lez-dev-track2-uncovered"
    checksum: "bbdece633e92b8818589c23aa10b12ad"
    extra: true
  - dest: "assets/sigmorphon/ntu/train.txt"
    url: "${vars.upstream}/Natugu/ntu-train-track2-uncovered"
    checksum: "e14bb1f7859db41fd3d16f44a97d4361"
    extra: true
  - dest: "assets/sigmorphon/ntu/dev.txt"
    url: "${vars.upstream}/Natugu/ntu-dev-track2-uncovered"
    checksum: "b42b26c3c805ca50c7524771f20987ab"
    extra: true
  - dest: "assets/sigmorphon/nyb/train.txt"
    url: "${vars.upstream}/Nyangbo/nyb-train-track2-uncovered"
    checksum: "4f0b532bf5c3d7026f64bab69c667488"
    extra: true
  - dest: "assets/sigmorphon/nyb/dev.txt"
    url: "${vars.upstream}/Nyangbo/nyb-dev-track2-uncovered"
    checksum: "36f8483c874ea33a9c048b7e06554b4e"
    extra: true
  - dest: "assets/sigmorphon/ddo/train.txt"
    url: "${vars.upstream}/Tsez/ddo-train-track2-uncovered"
    checksum: "9e72ee82ac9479742e52fcb32b211a34"
    extra: true
  - dest: "assets/sigmorphon/ddo/dev.txt"
    url: "${vars.upstream}/Tsez/ddo-dev-track2-uncovered"
    checksum: "fae070a02ab7fce0cbff7044af233fbb"
    extra: true
  - dest: "assets/sigmorphon/usp/train.txt"
    url: "${vars.upstream}/Uspanteko/usp-train-track2-uncovered"
    checksum: "9bb10a2165b3cfe1b6eff6320f727d2f"
    extra: true
  - dest: "assets/sigmorphon/usp/dev.txt"
    url: "${vars.upstream}/Uspanteko/usp-dev-track2-uncovered"
    checksum: "76ccbf27ab1314b186474bf5333341f0"
    extra: true

workflows:
  all: ["convert", "train", "evaluate", "package", "evaluate-package"]
  benchmark: ["benchmark-accuracy"]
  curve: ["convert", "learning-curve"]
  papers: ["moeller-hulden", "mcmillan-major"]

commands:
  - name: "convert"
    help: "Split the corpus into training and development data, in spaCy's binary format"
    script:
      - 'python scripts/split_corpus.py "${vars.corpus}" corpus'
    deps: ["${vars.corpus}"]
    outputs: ["corpus/train.spacy", "corpus/dev.spacy"]

  - name: "train"
    help: "Train the segmenter and the glosser"
    script:
      - >-
        python -m spacy_igt train corpus/train.spacy --dev corpus/dev.spacy
        --output training/model-best --config "${vars.config}"
        --translation-model "${vars.translation_model}"
    deps: ["corpus/train.spacy", "corpus/dev.spacy", "${vars.config}"]
    outputs: ["training/model-best"]

  - name: "evaluate"
    help: "Score the model on the development data, with and without its morpheme lines"
    script:
      - "python -m spacy_igt evaluate training/model-best corpus/dev.spacy --output metrics/dev.json"
      - >-
        python -m spacy_igt evaluate training/model-best corpus/dev.spacy --unsegmented
        --output metrics/dev-unsegmented.json
    deps: ["training/model-best", "corpus/dev.spacy"]
    outputs: ["metrics/dev.json", "metrics/dev-unsegmented.json"]

  - name: "package"
    help: "Build a wheel of the model, with its translation pipeline inside"
    script:
      - "python scripts/package_model.py training/model-best packages ${vars.name} ${vars.version}"
    deps: ["training/model-best"]
    outputs: ["packages/igt_${vars.name}-${vars.version}"]

  - name: "evaluate-package"
    help: "Install the wheel in a temporary directory, load it by name and score it"
    script:
      - >-
        python scripts/evaluate_package.py packages/igt_${vars.name}-${vars.version}
        corpus/dev.spacy metrics/package.json
    deps: ["packages/igt_${vars.name}-${vars.version}", "corpus/dev.spacy"]
    outputs: ["metrics/package.json"]

  - name: "learning-curve"
    help: "Score models trained on 25, 50, 75 and 100% of the training data, and plot the scores"
    script:
      - >-
        python -m spacy_igt curve corpus/train.spacy --dev corpus/dev.spacy
        --config "${vars.config}" --translation-model "${vars.translation_model}"
        --output metrics/curve.json --plot metrics/curve.png --force
    deps: ["corpus/train.spacy", "corpus/dev.spacy", "${vars.config}"]
    outputs: ["metrics/curve.json", "metrics/curve.png"]

  - name: "benchmark-accuracy"
    help: "Train and score on the six SIGMORPHON 2023 languages, with one config for all"
    script:
      - >-
        python benchmarks/accuracy.py "${vars.benchmark_data}" --config "${vars.config}"
        --languages "${vars.benchmark_languages}" --output metrics/benchmark.json
    deps: ["${vars.config}"]
    outputs: ["metrics/benchmark.json"]
    no_skip: true

  - name: "moeller-hulden"
    help: "Moeller & Hulden's Tables 2 and 3 on Lezgi. It needs the torch extra, and resumes by split"
    script:
      - >-
        python benchmarks/moeller_hulden.py
        "${vars.papers_data}/formats/flextext/moeller-lezgi/FLExTxtExport2.xml"
        "${vars.papers_data}/benchmark/lez/train.txt" --output metrics/moeller-hulden
    outputs: ["metrics/moeller-hulden/tables.md"]
    no_skip: true

  - name: "mcmillan-major"
    help: "McMillan-Major's Tables 1 and 3 on ODIN. It takes hours, and resumes by language"
    script:
      - >-
        python benchmarks/mcmillan_major.py "${vars.papers_data}/benchmark"
        --grams "${vars.papers_data}/grams/odin_lexicon.txt" --languages "${vars.odin_languages}"
        --models training/papers --output metrics/mcmillan-major.json
    outputs: ["metrics/mcmillan-major.json"]
    no_skip: true
