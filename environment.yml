# The conda route. Conda brings Python, and pip brings what pyproject.toml asks for.
name: drop7kit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  - pip:
      - --editable .
variables:
  JUPYTER_PREFER_ENV_PATH: "1"  # else a python3 kernel in your home folder may win
