"""Translate sequencing reads in all six frames, and find each one's longest open reading frame."""

from itertools import product

import numpy as np
from numba import njit
from numba.typed import Dict, List

AMINO_ACIDS = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"


@njit
def reverse_complement(read):
    return "".join(["TGCA"["ACGT".find(base)] for base in read[::-1]])


@njit
def translate(dna, code):
    protein = ""
    for i in range(0, len(dna) - 2, 3):
        protein += code[dna[i : i + 3]]
    return protein


@njit
def longest_frames(reads, code):
    total = 0
    for read in reads:
        read = read.upper()
        best = ""
        for strand in (read, reverse_complement(read)):
            for frame in range(3):
                for peptide in translate(strand[frame:], code).split("*"):
                    start = peptide.find("M")
                    if start >= 0 and len(peptide) - start > len(best):
                        best = peptide[start:]
        total += len(best) + best.count("L")
    return total


def make():
    code = Dict()
    for codon, acid in zip(product("TCAG", repeat=3), AMINO_ACIDS, strict=True):
        code["".join(codon)] = acid
    bases = np.random.default_rng(21).choice(list("acgtACGT"), size=(800, 150))
    return longest_frames, (List(["".join(row) for row in bases]), code)
