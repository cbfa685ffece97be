//! Exact arithmetic and comparison against plain mathematics in wider integers.

use ethnum::I256;
use proptest::prelude::*;
use rowmill_types::DataType::{self, *};
use rowmill_types::{Column, Conventions, Fault, Layout, Rounding};

use crate::{Table, eval, seeded};

const INTEGERS: [DataType; 8] = [I1, I2, I4, I8, UI1, UI2, UI4, UI8];

fn decimal_type() -> impl Strategy<Value = DataType> {
    let numeric = |most: u8| {
        (1..=most).prop_flat_map(|precision| (0..=precision).prop_map(move |scale| Numeric { precision, scale }))
    };
    prop_oneof![numeric(9), numeric(38), Just(Cy), (0..=28_u8).prop_map(|scale| Decimal { scale })]
}

/// Values of every magnitude that the type holds, with its ends, zero, and those that end in a half.
fn values(data_type: DataType) -> impl Strategy<Value = (DataType, Vec<i128>)> {
    let (least, most) = data_type.range().unwrap_or_default();
    let any_size = (any::<i128>(), 0..127_u32).prop_map(move |(bits, shift)| (bits >> shift) % (most + 1));
    let round = (-9..=9_i128, 0..37_u32).prop_map(|(digit, zeros)| digit * 10_i128.pow(zeros));
    let value = prop_oneof![4 => any_size, 2 => round, 1 => -3..=3_i128, 1 => Just(least), 1 => Just(most)];
    prop::collection::vec(value.prop_map(move |value| value.clamp(least, most)), 24).prop_map(move |v| (data_type, v))
}

fn exact_column((data_type, values): &(DataType, Vec<i128>)) -> Column {
    match data_type.layout() {
        Layout::Wide => Column::new(*data_type, values.clone()),
        _ => Column::new(*data_type, values.iter().map(|&value| value as i64).collect::<Vec<_>>()),
    }
}

fn ten(exponent: u8) -> I256 {
    I256::new(10).pow(exponent.into())
}

/// `a operator b` as a fraction, times ten to the power `scale`, rounded. `None` if even 256 bits are too few.
fn expected(a: (i128, u8), operator: char, b: (i128, u8), scale: u8, rounding: Rounding) -> Option<I256> {
    let (x, y) = (I256::new(a.0), I256::new(b.0));
    let (top, bottom, own_scale) = match operator {
        '+' => (x * ten(b.1) + y * ten(a.1), I256::ONE, a.1 + b.1),
        '-' => (x * ten(b.1) - y * ten(a.1), I256::ONE, a.1 + b.1),
        '*' => (x * y, I256::ONE, a.1 + b.1),
        '%' => (x % y, I256::ONE, 0),
        _ => (x * ten(b.1), y, a.1),
    };
    let (top, bottom) =
        (top.checked_mul(ten(scale.saturating_sub(own_scale)))?, bottom * ten(own_scale.saturating_sub(scale)));
    let (cut, twice_rest) = (top / bottom, (top % bottom).abs() * 2);
    let away = match rounding {
        Rounding::Cut => false,
        Rounding::HalfAway => twice_rest >= bottom.abs(),
        Rounding::HalfEven => twice_rest > bottom.abs() || (twice_rest == bottom.abs() && cut % 2 != 0),
    };
    Some(if away { cut + top.signum() * bottom.signum() } else { cut })
}

fn check(a: &(DataType, Vec<i128>), b: &(DataType, Vec<i128>), operators: &str, rounding: Rounding) {
    let mut table = Table::new([("a", exact_column(a)), ("b", exact_column(b))]);
    table.conventions = Conventions { rounding, ..Conventions::SSIS };
    let pairs = || a.1.iter().zip(&b.1).map(|(&x, &y)| ((x, a.0.scale()), (y, b.0.scale())));
    for operator in operators.chars() {
        let result = table.run(&table.compile(&format!("a {operator} b")).expect("it compiles"), a.1.len());
        let to = result.column.data_type();
        let (least, most) = to.range().unwrap_or_default();
        let rounding = if to.is_integer() { Rounding::Cut } else { rounding };
        for (row, (x, y)) in pairs().enumerate() {
            let want = match y.0 == 0 && "/%".contains(operator) {
                true => Err(Fault::DivideByZero),
                false => expected(x, operator, y, to.scale(), rounding)
                    .filter(|value| *value >= least && *value <= most)
                    .map(I256::as_i128)
                    .ok_or(Fault::ArithmeticOverflow(to)),
            };
            let failure = result.failures.iter().find(|failure| failure.row as usize == row);
            let wide = result.column.slice::<i128>().map(|values| values[row]);
            let value = wide.or(result.column.slice::<i64>().map(|values| values[row].into())).unwrap_or_default();
            assert_eq!(failure.map_or(Ok(value), |failure| Err(failure.fault)), want, "{x:?} {operator} {y:?} as {to}");
            assert_eq!(result.column.is_null(row), want.is_err());
        }
    }
    let orders = pairs().map(|(x, y)| ((ten(y.1) * x.0).cmp(&(ten(x.1) * y.0)) as i8).to_string());
    let orders: Vec<_> = orders.collect();
    assert_eq!(table.show("a < b ? -1 : a > b ? 1 : a == b ? 0 : 9"), orders);
    assert_eq!(table.show("a != b ? (a <= b ? -1 : 1) : a >= b ? 0 : 9"), orders);
}

fn integers() -> impl Strategy<Value = (DataType, Vec<i128>)> {
    prop::sample::select(&INTEGERS).prop_flat_map(values)
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn integers_agree_with_mathematics(a in integers(), b in integers()) {
        prop_assume!(a.0.is_unsigned() == b.0.is_unsigned() || (a.0 != UI8 && b.0 != UI8));
        check(&a, &b, "+-*/%", Rounding::HalfAway);
    }

    #[test]
    fn decimals_agree_with_mathematics(
        a in decimal_type().prop_flat_map(values),
        b in prop_oneof![3 => decimal_type().prop_flat_map(values), 1 => integers()],
        rounding in prop::sample::select(&[Rounding::Cut, Rounding::HalfAway, Rounding::HalfEven]),
    ) {
        check(&a, &b, "+-*/", rounding);
        check(&b, &a, "-/", rounding);
    }
}

#[test]
fn decimal_results_have_the_types_of_t_sql() {
    let numeric = |precision, scale| Numeric { precision, scale };
    let table = Table::new([("a", Column::null(numeric(15, 2), 1)), ("w", Column::null(numeric(38, 10), 1))]);
    for (source, precision, scale) in
        [("1 - a", 16, 2), ("a * a", 31, 4), ("a / a", 33, 18), ("a / 1", 26, 13), ("w + w", 38, 10), ("w / w", 38, 6)]
    {
        assert_eq!(table.compile(source).unwrap().data_type(), numeric(precision, scale), "{source}");
    }
}

#[test]
fn the_working_assumptions_hold() {
    for (source, want) in [
        ("-7 / 2", "-3"),
        ("-7 % 2", "-1"),
        ("7 % -2", "1"),
        ("ROUND(2.5, 0)", "3.0"),
        ("ROUND(-0.125, 2)", "-0.130"),
        ("(DT_I4)ROUND(-2.5L, 0)", "-3"),
        ("ROUND(1.5L, 9999) == 1.5L", "True"),
        ("CEILING(9.5)", "10.0"),
        ("FLOOR(-.5)", "-1.0"),
        ("HEX(-1)", "FFFFFFFF"),
        ("HEX((DT_I1)-128)", "80"),
        ("HEX(0)", "0"),
        ("~0UL", "18446744073709551615"),
    ] {
        assert_eq!(eval(source), want, "{source}");
    }
}
