"""Compares estimates and intervals with R's: `python scripts/compare_with_r.py [RSCRIPT]`.

R needs boot, drc, MASS, nlme and survival, whose data sets are used. Each line gives a table's
largest gap: over the interval's width where both have one, and else over the value.
"""

import io
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

import udsr_cli

RSCRIPT = sys.argv[1] if sys.argv[1:] else "Rscript"
PRELUDE = """
suppressMessages({library(drc); library(MASS); library(nlme); library(survival)})
profiled <- function(m) cbind(coef(m), suppressMessages(confint(m)))
pooled <- function(m) {
  sds <- as.numeric(VarCorr(m)[, "StdDev"])
  names(sds) <- paste("SD of", rownames(VarCorr(m)))
  errors <- summary(m)$tTable[, 2]
  names(errors) <- paste("SE of", names(errors))
  cbind(c(fixef(m), errors, sds))
}
"""


class Case(NamedTuple):
    table: str  # in R
    formula: str
    keys: dict
    reference: str  # R's table of values, and of any ends, by udsr's names. The rows are `d`


def nls(table, target, formula, start):
    model = f"nls({target} ~ {formula}, d, list({start}))"
    return Case(table, formula, {"target": target}, f"profiled({model})")


LL4 = "c + (t - c)/(1 + (conc/e)^b)"
ORAL = "Dose*exp(lKe + lKa - lCl)*(exp(-exp(lKe)*Time) - exp(-exp(lKa)*Time))/(exp(lKa) - exp(lKe))"
CASES = {
    "puromycin, nls": nls(
        'subset(Puromycin, state == "treated", -state)',
        "rate",
        "V*conc/(K + conc)",
        "V=200, K=0.05",
    ),
    "ryegrass, nls": nls("ryegrass", "rootl", LL4, "c=0.5, t=8, e=3, b=3"),
    "DNase, nls": nls(
        "subset(DNase, Run == 1, -Run)",
        "density",
        "A/(1 + exp((m - log(conc))/s))",
        "A=2.3, m=1.5, s=1",
    ),
    "weight loss, nls": nls("wtloss", "Weight", "b0 + b1*2^(-Days/th)", "b0=90, b1=95, th=120"),
    "stormer, nls": nls("stormer", "Time", "b*Viscosity/(Wt - c)", "b=29, c=2"),
    "trees, nls": nls("trees", "Volume", "exp(a)*Girth^b*Height^c", "a=-6.5, b=2, c=1.1"),
    "calcium, nls": nls("boot::calcium", "cal", "A*(1 - exp(-k*time))", "A=4, k=0.2"),
    "orange trees, nls": nls(
        "Orange[-1]", "circumference", "A/(1 + exp((m - age)/s))", "A=190, m=700, s=350"
    ),
    "menarche, glm": Case(
        "menarche",
        "1/(1 + exp(-(a + b*Age)))",
        {"target": "Menarche", "loss": "binomial", "trials": "Total"},
        """r <- profiled(glm(cbind(Menarche, Total - Menarche) ~ Age, binomial, d))
        rownames(r) <- c("a", "b"); r""",
    ),
    "puromycin's two states, nls": Case(
        "Puromycin",
        "V*conc/(K + conc)",
        {"target": "rate", "group": "state", "group_constants": ["V"]},
        """r <- profiled(nls(rate ~ (V + D*(state == "untreated"))*conc/(K + conc), d,
        list(V=200, D=-40, K=0.05)))
        rownames(r) <- c("V[treated]", "V[untreated] - V[treated]", "K[treated]"); r""",
    ),
    "mustard, drc": Case(
        "S.alba",
        "c + (t - c)/(1 + (Dose/e)^b)",
        {"target": "DryMatter", "group": "Herbicide", "group_constants": ["e", "b"]},
        """m <- drm(DryMatter ~ Dose, Herbicide, data=d, fct=LL.4(),
        pmodels=data.frame(Herbicide, 1, 1, Herbicide))
        e <- rbind(ED(m, 50, display=FALSE), EDcomp(m, c(50, 50), display=FALSE)[, 1:2])
        names <- c("ec(50)[Bentazone]", "ec(50)[Glyphosate]")
        names <- c(names, paste(names, collapse="/"))
        cbind(setNames(c(e), c(names, paste("SE of", names))))""",
    ),
    "orange trees, nlme": Case(
        "Orange",
        "Asym/(1 + exp((xmid - age)/scal))",
        {"target": "circumference", "group": "Tree", "group_constants": ["Asym"]},
        """pooled(nlme(circumference ~ SSlogis(age, Asym, xmid, scal), Orange,
        fixed=Asym + xmid + scal ~ 1, random=Asym ~ 1))""",
    ),
    "loblolly pines, nlme": Case(
        "Loblolly",
        "Asym + (R0 - Asym)*exp(-exp(lrc)*age)",
        {"target": "height", "group": "Seed", "group_constants": ["Asym"]},
        """pooled(nlme(height ~ SSasymp(age, Asym, R0, lrc), Loblolly, fixed=Asym + R0 + lrc ~ 1,
        random=Asym ~ 1, start=c(103, -8.5, -3.3)))""",
    ),
    "theophylline, nlme": Case(
        "Theoph",
        ORAL,
        {"target": "conc", "group": "Subject", "group_constants": ["lKa", "lCl"]},
        """pooled(nlme(conc ~ SSfol(Dose, Time, lKe, lKa, lCl), Theoph, fixed=lKe + lKa + lCl ~ 1,
        random=lKa + lCl ~ 1, start=c(-2.4, 0.45, -3.2)))""",
    ),
    "stopping distances below 26 feet, survreg": Case(
        'transform(cars, dist=ifelse(dist < 26, "<26", dist))',
        "a + b*speed",
        {"target": "dist"},
        """y <- Surv(pmax(cars$dist, 26), cars$dist >= 26, type="left")
        m <- survreg(y ~ speed, cars, dist="gaussian")
        r <- c(coef(m), sqrt(diag(vcov(m)))[1:2], m$scale)
        cbind(setNames(r, c("a", "b", "SE of a", "SE of b", "SD of Residual")))""",
    ),
}


def from_r(code, **options):
    done = subprocess.run([RSCRIPT, "-"], input=PRELUDE + code, text=True, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr)
    return pd.read_csv(io.StringIO(done.stdout), **options)


def ours(model, name):
    """The value, and the ends of a plain quantity."""
    noise, kind, quantity = model._results[0].best, *name.rpartition(" of ")[::2]
    if name == "SD of Residual":
        return [noise.likelihood.scale]
    if kind == "SD":
        return [model.population_["standard_deviations"][quantity]]
    row = model.derive(quantity).iloc[0]
    return [row["standard_error"]] if kind == "SE" else list(row[["value", "lower", "upper"]])


def main():
    for title, case in CASES.items():
        table = from_r(f"write.csv({case.table}, row.names=FALSE)")
        theirs = from_r(f"d <- {case.table}\nwrite.csv({{{case.reference}}})", index_col=0)
        keys = case.keys | ({"pooling": "partial"} if "nlme" in title else {})
        model, gaps = udsr_cli.fit(table, case.formula, **keys), {}
        for name, row in theirs.iterrows():
            unit = row.iloc[2] - row.iloc[1] if len(row) == 3 else abs(row.iloc[0])
            kind = name[:2] if " of " in name else "intervals" if len(row) == 3 else "values"
            gap = np.abs(ours(model, name)[: len(row)] - row.to_numpy()).max() / unit
            gaps[kind] = max(gaps.get(kind, 0), gap)
        print(f"{title}: {', '.join(f'{kind} {gap:.2%}' for kind, gap in gaps.items())}")


if __name__ == "__main__":
    main()
