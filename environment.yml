# The conda route. A test holds these to the dependencies in pyproject.toml.
name: drop7kit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - anywidget>=0.9.18
  - beautifulsoup4>=4.13
  - cloudpickle>=3.1
  - filelock>=3.21.2
  - ipywidgets>=8.1
  - jupyterlab>=4.4
  - matplotlib-base>=3.10
  - nbclient>=0.10
  - nbconvert>=7.16.5
  - nbformat>=5.10
  - nbval>=0.11
  - numba>=0.65,<0.69
  - numpy>=2.2
  - pandas>=2.3
  - papermill>=2.7
  - platformdirs>=4.3
  - pygments>=2.18
  - pyyaml>=6.0.2
  - scipy>=1.15
  - tqdm>=4.67
  - traitlets>=5.14
  - pip
  - pip:
      - --editable .
variables:
  JUPYTER_PREFER_ENV_PATH: "1"  # else a python3 kernel in your home folder may win
