site_name: geoposs
site_description: Street values from sparse house sales, with honest ranges and tested explanations
strict: true
use_directory_urls: false
hooks: [docs/hooks.py]
exclude_docs: "*.py"

theme:
  name: material
  font: false
  palette: { primary: deep purple }
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 2 }

validation:
  omitted_files: warn
  anchors: warn

plugins:
  - search
  - mkdocs-jupyter:
      include: ["*.ipynb"]
      execute: true
      # It needs the files of Nice, so it is stored with its figures.
      execute_ignore: ["*nice.ipynb", "*singapore_stations.ipynb"]
      allow_errors: false
      cache: false
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            docstring_section_style: list
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Start:
      - index.md
      - install.md
      - A first valuation: examples/quick_start.ipynb
      - Your own city: examples/your_own_city.ipynb
  - Questions:
      - streets.md
      - homes.md
      - audit.md
      - updates.md
      - questions.md
      - Singapore's stations: examples/singapore_stations.ipynb
      - drivers.md
      - A study of Nice: examples/nice.ipynb
      - dependencies.md
      - kinds.md
  - Data in and out:
      - sales.md
      - places.md
      - No coordinates: examples/no_coordinates.ipynb
      - inputs.md
      - metrics.md
      - regions.md
      - report.md
      - outputs.md
      - handover.md
      - Into QGIS: examples/into_qgis.ipynb
  - Method:
      - method.md
      - paper.md
  - Evidence:
      - evidence.md
      - benchmarks.md
  - Beyond streets:
      - sparse-groups.md
      - An example without a map: examples/sparse_labels.ipynb
      - graphs.md
      - A tour of graphical models: examples/graphs.ipynb
  - Reference:
      - reference.md
      - streets.poss: reference/accessor.md
      - geoposs: reference/geoposs.md
      - geoposs.metrics: reference/metrics.md
      - geoposs.possibility: reference/possibility.md
      - geoposs.graphs: reference/graphs.md
      - commands.md
      - columns.md
      - formats.md
      - architecture.md
