"""Human vision by age in months, from the Kietzmann lab's developmental visual diet."""

from math import exp

ADULT_MONTHS = 300


def blur_sigma(months: float, side: int) -> float:
    return (18.06 * exp(-0.79 * months) + 1.60 * exp(-0.027 * months)) * side / 224


def colour_weight(months: float) -> float:
    def threshold(years: float) -> float:
        return 0.00860413 * years**-0.880761 + 4.38074e-5 * years**0.880761

    return threshold(20.367) / threshold(months / 12) if months else 0.0


def contrast_sensitivity(months: float) -> float:
    def hill(age: float) -> float:
        return age**2.163338 / (age**2.163338 + 57.6**2.163338)

    return min(1.0, hill(months) / hill(ADULT_MONTHS))
