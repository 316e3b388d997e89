"""How close MWPD's validation and test products are to what was learned. No test label is read."""

from urllib.parse import urlsplit

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import common

SPLITS = {"validation": ["train"], "test_public": ["train", "validation"]}


def main() -> None:
    flags = common.parser(__doc__).parse_args()
    rows = []

    def read(name: str) -> pd.DataFrame:
        table = pd.read_json(flags.data / "mwpd" / f"{name}.json", lines=True).fillna("")
        return table.assign(site=[urlsplit(url).netloc for url in table["URL"]])

    for name, learned in SPLITS.items():
        products = read(name)
        training = pd.concat(map(read, learned))
        words = TfidfVectorizer(sublinear_tf=True)
        known = words.fit_transform(training["Name"] + " " + training["Description"])
        new = words.transform(products["Name"] + " " + products["Description"])
        nearest = (new @ known.T).max(axis=1).toarray()
        rows.append(
            {
                "products": name,
                "from a known site": f"{products['site'].isin(training['site']).mean():.1%}",
                "median cosine to the nearest": round(np.median(nearest), 3),
                "over 0.5": f"{(nearest > 0.5).mean():.1%}",
            }
        )
    common.show("Overlap with the training files", rows)


if __name__ == "__main__":
    main()
