title: "spacy-events"
description: >
  From a corpus to an installable pipeline that finds event types, events and causal links.
  Set variables after the dot: `spacy project run all . --vars.corpus cec`.

vars:
  # sample, cec, maven, maven-few, cnc, ace2005, eventstoryline-topics-0 to -4,
  # or eventstoryline-shuffled-0 to -4
  corpus: "sample"
  # fast, accurate or paper
  preset: "fast"
  # The GPU to use, or -1 for the CPU
  gpu: -1
  # A folder of local copies, one folder a corpus. What it lacks is downloaded into it.
  copies: "assets"
  seed: 0
  # For `measure`
  seeds: 3

directories: ["corpus", "training", "metrics", "packages"]

workflows:
  all: [convert, config, train, evaluate, package]

commands:
  - name: convert
    help: "Fetch and verify the corpus, split it, and write .spacy files"
    script:
      - python scripts/workflow.py convert ${vars.corpus} "${vars.copies}" training/${vars.corpus}
    deps: ["scripts/workflow.py", "scripts/corpora.py", "corpus/sample"]
    outputs:
      - "training/${vars.corpus}/train.spacy"
      - "training/${vars.corpus}/dev.spacy"
      - "training/${vars.corpus}/test.spacy"

  - name: config
    help: "Adapt the preset to the corpus"
    script:
      - python scripts/workflow.py config ${vars.corpus} ${vars.preset} training/${vars.corpus}/${vars.preset}.cfg
    deps: ["scripts/workflow.py", "configs/${vars.preset}.cfg", "training/${vars.corpus}/train.spacy"]
    outputs: ["training/${vars.corpus}/${vars.preset}.cfg"]

  - name: train
    help: "Train with `spacy train`"
    script:
      - >-
        python -m spacy train training/${vars.corpus}/${vars.preset}.cfg
        --output training/${vars.corpus}/${vars.preset}
        --paths.train training/${vars.corpus}/train.spacy
        --paths.dev training/${vars.corpus}/dev.spacy
        --system.seed ${vars.seed} --gpu-id ${vars.gpu}
    deps:
      - "training/${vars.corpus}/${vars.preset}.cfg"
      - "training/${vars.corpus}/train.spacy"
      - "training/${vars.corpus}/dev.spacy"
    outputs: ["training/${vars.corpus}/${vars.preset}/model-best"]

  - name: evaluate
    help: "Score the pipeline on the test set"
    script:
      - >-
        python scripts/workflow.py evaluate ${vars.corpus}
        training/${vars.corpus}/${vars.preset}/model-best
        metrics/${vars.corpus}-${vars.preset}.json --gpu ${vars.gpu}
    no_skip: true

  - name: package
    help: "Build the pipeline's wheel and spacy-events' own, into packages/"
    script:
      - >-
        python scripts/workflow.py package training/${vars.corpus}/${vars.preset}/model-best
        ${vars.corpus}_${vars.preset} packages
    no_skip: true

  - name: measure
    help: "Mean test scores over seeds; pooled over folds for eventstoryline-topics and -shuffled"
    script:
      - >-
        python scripts/measure.py ${vars.corpus} --preset ${vars.preset} --seeds ${vars.seeds}
        --copies "${vars.copies}" --gpu ${vars.gpu}
    no_skip: true

  - name: reproduce-theed
    help: "The THEED paper's ablations and sweep of λ, with --vars.corpus maven or ace2005"
    script:
      - >-
        python scripts/reproduce_theed.py ${vars.corpus} metrics/${vars.corpus}-paper
        --copies "${vars.copies}" --gpu ${vars.gpu}
    no_skip: true

  - name: reproduce-causality
    help: "The causality paper's baselines and ablations on CEC"
    script:
      - python scripts/reproduce_causality.py metrics/cec-paper --copies "${vars.copies}" --gpu ${vars.gpu}
    no_skip: true

  - name: english
    help: "Rebuild the bundled English pipeline, and package it as en_events_sm"
    script:
      - python scripts/build_english.py --copies "${vars.copies}" --output spacy_events/english
      - python scripts/workflow.py package spacy_events/english events_sm packages
    no_skip: true
