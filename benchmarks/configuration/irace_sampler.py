"""Our samples beside irace's, on random spaces. Needs `Rscript` with the package irace.

Usage: python benchmarks/configuration/irace_sampler.py
"""

import io
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from scipy.stats import chi2_contingency

from baselines.acband import read_space
from baselines.spaces.configurations import own_copy

sys.path.append(str(Path(__file__).parents[2] / "tests" / "support"))
from random_spaces import RandomSpace

SPACES, SAMPLES = 30, 400
SAMPLER = f"""set.seed(1)
for (file in commandArgs(TRUE)) {{
  drawn <- irace:::sampleUniform(irace::readParameters(file), {SAMPLES})
  write.csv(drawn, paste0(file, ".csv"), row.names = FALSE)
}}"""

with tempfile.TemporaryDirectory() as folder:
    spaces = {
        Path(folder, f"{n}.txt"): RandomSpace.draw(random.Random(n), "irace") for n in range(SPACES)
    }
    for path, drawn in spaces.items():
        path.write_text(drawn.text())
    subprocess.run(["Rscript", "-e", SAMPLER, *spaces], check=True, stdout=subprocess.DEVNULL)
    refused, p_values = 0, []
    for path, drawn in spaces.items():
        theirs = pd.read_csv(f"{path}.csv")[list(drawn.is_choice)]
        space = own_copy(read_space(path))
        space.seed(0)
        ours = pd.DataFrame(map(dict, space.sample_configuration(SAMPLES)), columns=theirs.columns)
        ours = pd.read_csv(io.StringIO(ours.to_csv()))[theirs.columns]
        refused += sum(not drawn.allows(row.dropna().to_dict()) for _, row in theirs.iterrows())
        for name in theirs:
            counts = pd.concat(
                [own[name].value_counts(dropna=False) for own in (ours, theirs)], axis=1
            )
            p_values.append(chi2_contingency(counts.fillna(0)).pvalue)
print(f"{refused} of irace's {SPACES * SAMPLES} samples break the rules as we read them.")
print(f"Of {len(p_values)} parameters, {sum(p < 0.01 for p in p_values)} differ in their values'")
print(f"frequencies at p < 0.01; the least p is {min(p_values):.2g}.")
