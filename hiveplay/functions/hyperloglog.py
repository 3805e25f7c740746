"""Hive's estimate of a column's distinct values: HyperLogLog++ with 1,024 registers over 64-bit hashes."""

from __future__ import annotations

import math
from array import array

from hiveplay.java.numbers import to_float

INDEX_BITS = 10
REGISTERS = 1 << INDEX_BITS
#: Up to so many values, repeated ones included, Hive keeps the hashes themselves and so counts exactly.
EXACT_UP_TO = 153

_ALPHA = to_float(to_float(0.7213) / to_float(1 + to_float(1.079) / REGISTERS)) * REGISTERS**2
#: Below this count, the share of empty registers is the better estimate.
_LINEAR_BELOW = 900
#: The mean raw estimate at 200 even steps from 1 value towards 5,120. The figures are from the
#: appendix to Heule, Nunkesser and Hall, "HyperLogLog in Practice" (2013).
_RAW_ESTIMATES = """
738.1256 750.4234 763.1064 775.4732 788.4636 801.0644 814.488 827.9654 841.0832 854.7864 868.1992 882.2176
896.5228 910.1716 924.7752 938.899 953.6126 968.6492 982.9474 998.5214 1013.1064 1028.6364 1044.2468
1059.4588 1075.3832 1091.0584 1106.8606 1123.3868 1139.5062 1156.1862 1172.463 1189.339 1206.1936 1223.1292
1240.1854 1257.2908 1275.3324 1292.8518 1310.5204 1328.4854 1345.9318 1364.552 1381.4658 1400.4256 1419.849
1438.152 1456.8956 1474.8792 1494.118 1513.62 1532.5132 1551.9322 1570.7726 1590.6086 1610.5332 1630.5918
1650.4294 1669.7662 1690.4106 1710.7338 1730.9012 1750.4486 1770.1556 1791.6338 1812.7312 1833.6264
1853.9526 1874.8742 1896.8326 1918.1966 1939.5594 1961.07 1983.037 2003.1804 2026.071 2047.4884 2070.0848
2091.2944 2114.333 2135.9626 2158.2902 2181.0814 2202.0334 2224.4832 2246.39 2269.7202 2292.1714 2314.2358
2338.9346 2360.891 2384.0264 2408.3834 2430.1544 2454.8684 2476.9896 2501.4368 2522.8702 2548.0408 2570.6738
2593.5208 2617.0158 2640.2302 2664.0962 2687.4986 2714.2588 2735.3914 2759.6244 2781.8378 2808.0072
2830.6516 2856.2454 2877.2136 2903.4546 2926.785 2951.2294 2976.468 3000.867 3023.6508 3049.91 3073.5984
3098.162 3121.5564 3146.2328 3170.9484 3195.5902 3221.3346 3242.7032 3271.6112 3296.5546 3317.7376 3345.072
3369.9518 3394.326 3418.1818 3444.6926 3469.086 3494.2754 3517.8698 3544.248 3565.3768 3588.7234 3616.979
3643.7504 3668.6812 3695.72 3719.7392 3742.6224 3770.4456 3795.6602 3819.9058 3844.002 3869.517 3895.6824
3920.8622 3947.1364 3973.985 3995.4772 4021.62 4046.628 4074.65 4096.2256 4121.831 4146.6406 4173.276
4195.0744 4223.9696 4251.3708 4272.9966 4300.8046 4326.302 4353.1248 4374.312 4403.0322 4426.819 4450.0598
4478.5206 4504.8116 4528.8928 4553.9584 4578.8712 4603.8384 4632.3872 4655.5128 4675.821 4704.6222 4731.9862
4755.4174 4781.2628 4804.332 4832.3048 4862.8752 4883.4148 4906.9544 4935.3516 4954.3532 4984.0248 5011.217
5035.3258 5057.3672 5084.1828
"""
_NEIGHBOURS = 6


class Sketch:
    """Its count depends only on the values, and not on how they were shared out and merged."""

    def __init__(self) -> None:
        self._hashes = array("Q")
        self._registers: bytearray | None = None

    def add(self, code: int) -> None:
        if self._registers is None and len(self._hashes) < EXACT_UP_TO:
            self._hashes.append(code)
            return
        registers, rest = self._dense(), code >> INDEX_BITS
        registers[code % REGISTERS] = max(registers[code % REGISTERS], (rest & -rest).bit_length())

    def merge(self, state: bytes) -> None:
        """Take in another sketch's `state()`."""
        if state.startswith(b"D"):
            self._registers = bytearray(map(max, self._dense(), state[1:]))
        else:
            for code in array("Q", state[1:]):
                self.add(code)

    def state(self) -> bytes:
        return b"S" + self._hashes.tobytes() if self._registers is None else dense_state(self._registers)

    def count(self) -> int:
        """Hive counts 1 even in a column of only NULLs."""
        if self._registers is None:
            return len(set(self._hashes)) or 1
        empty = self._registers.count(0)
        if empty and (linear := round(REGISTERS * math.log(REGISTERS / empty))) < _LINEAR_BELOW:
            return linear
        raw = int(_ALPHA / sum(2.0**-rank for rank in self._registers))
        return raw - _bias(raw) if raw <= 5 * REGISTERS else raw

    def _dense(self) -> bytearray:
        if self._registers is None:
            self._registers = bytearray(REGISTERS)
            while self._hashes:
                self.add(self._hashes.pop())
        return self._registers


def dense_state(registers: bytes | bytearray) -> bytes:
    """Each register is the highest place of a lowest set bit among its hashes, after their index bits."""
    return b"D" + registers


def _bias(raw: int) -> int:
    measured = enumerate(map(float, _RAW_ESTIMATES.split()))
    nearest = sorted(measured, key=lambda point: abs(point[1] - raw))[:_NEIGHBOURS]
    excess = sum(estimate - (1 + step * 5119 // 200) for step, estimate in nearest)
    return int(excess / _NEIGHBOURS + 0.5)
