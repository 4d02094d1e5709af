"""cvc5's answers to the audit's obligations, each of which z3 has found unsat.

Run with the effort for each obligation, in cvc5's own units, as an optional argument.
"""

import sys
from collections import Counter

import cvc5

EFFORT = 50_000


def cvc5_answer(script, effort=EFFORT):
    terms = cvc5.TermManager()
    solver = cvc5.Solver(terms)
    solver.setOption("rlimit-per", str(effort))
    symbols = cvc5.SymbolManager(terms)
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "obligation")
    output = ""
    while not (command := parser.nextCommand()).isNull():
        output += command.invoke(solver, symbols)
    return output.split()[0]


def main(effort=EFFORT):
    from proofs_check import audit

    answers = Counter()
    for claim in audit():
        own = Counter(cvc5_answer(each.script, int(effort)) for each in claim.obligations)
        if own:
            print(f"{claim.id:25}{dict(own)}", flush=True)
        answers += own
    print(f"{'all':25}{dict(answers)}")
    return int(bool(answers.keys() - {"unsat", "unknown"}))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
