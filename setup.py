import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent

setup(
    name="prodcls",
    version=re.findall(r'__version__ = "(.+)"', (HERE / "prodcls/__init__.py").read_text())[0],
    description="Puts products into a category tree from their names and descriptions.",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    # Where tensorflow-text 2.20 has wheels: Linux on x86-64 or Arm64, and macOS on Apple silicon.
    python_requires=">=3.11,<3.14",
    platforms=["Linux x86-64", "Linux Arm64", "macOS Arm64"],
    classifiers=[
        "Operating System :: MacOS",
        "Operating System :: POSIX :: Linux",
        "Programming Language :: Python :: 3.11",
        "Programming Language :: Python :: 3.12",
        "Programming Language :: Python :: 3.13",
    ],
    packages=[*find_packages(include=["prodcls*"]), "prodcls.flags", "prodcls.sample"],
    package_dir={"prodcls.flags": "flags"},
    package_data={
        "prodcls.flags": ["*.flags"],
        "prodcls.sample": ["*.csv", "README.md"],
        "prodcls.report": ["*.css", "*.html", "*.js"],
        "prodcls.server": ["page/*"],
        "prodcls.study": ["*.html"],
    },
    install_requires=[
        "absl-py",
        "ai-edge-litert>=2",
        "chardet>=7.8",
        "defusedxml",
        "filelock>=3.12",
        "huggingface_hub",
        "ijson>=3.1",
        "jinja2",
        "joblib>=1.3",
        "lxml",
        "matplotlib",
        "numba>=0.61",
        "numpy<2.5",  # TensorFlow 2.20 works with 2.4, and fails to import with 2.6.
        "openpyxl>=3.1",
        "pandas>=2.2",
        "platformdirs",
        "py3langid",
        "pyarrow",
        "safetensors",
        "scikit-learn>=1.6",
        "scipy>=1.14",
        "sentencepiece",
        "setuptools<81",  # TensorBoard 2.20 imports pkg_resources.
        "starlette>=0.49",
        "tensorboard~=2.20.0",
        "tensorflow~=2.20.0",
        "tensorflow-text~=2.20.0",
        "tf-keras~=2.20.0",
        "tf-models-official~=2.20.0",
        "threadpoolctl",
        "tqdm",
        "typing_extensions>=4.5",
        "uvicorn",
    ],
    extras_require={
        "gpu": ["tensorflow[and-cuda]~=2.20.0"],
        "test": ["import-linter", "mypy", "playwright", "pytest", "pytest-xdist", "ruff"],
    },
    entry_points={"console_scripts": ["prodcls = prodcls.cli.main:main"]},
)
