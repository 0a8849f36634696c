# From the top of a clone: micromamba create -f environment.yml
name: noisetrack
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - cxx-compiler # hmmlearn has no wheel for Python 3.15
  - pip
  - pip: # conda-forge has no Snakemake
      - --constraint constraints.txt
      - --editable .[test]
