site_name: fastloc
site_dir: build/manual
strict: true
use_directory_urls: false # so that the built pages also work as local files
exclude_docs: "*.py"

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # no requests to other servers
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            # Unpacked keywords, and the extension's methods, have no signature to check against.
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            preload_modules: [fastloc_ext]
            separate_signature: true
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Guides:
      - guides/installing.md
      - guides/surveying.md
      - guides/zones.md
      - guides/locating.md
      - guides/tracking.md
      - guides/maps.md
      - guides/upkeep.md
      - guides/embedding.md
      - guides/javascript.md
      - guides/java.md
      - guides/compiled-python.md
      - guides/studies.md
      - guides/trees.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/api.md
      - reference/methods.md
      - reference/learners.md
      - reference/compiled-trees.md
      - reference/input-formats.md
      - reference/scanners.md
      - reference/own-methods.md
      - reference/metrics.md
      - reference/datasets.md
      - reference/glossary.md
  - Results:
      - results/index.md
      - results/comparison.md
      - results/accuracy.md
      - results/reliability.md
      - results/upkeep.md
      - results/tracking.md
      - results/speed.md
      - results/trees.md
      - results/gradient-boosting.md
      - results/boosting.md
      - results/scaling.md
      - results/embedding.md
      - results/reading.md
      - results/papers/boosted-trees.md
      - results/papers/hybrid-zones.md
      - results/papers/filter-cascade.md
  - Internals:
      - internals/architecture.md
      - internals/extending.md
      - internals/auto.md
      - internals/calibration.md
      - internals/model-format.md
