use std::collections::BTreeMap;
use std::fmt::Debug;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use serde::{Deserialize, Serializer};

use super::*;

/// Sends `value`, and receives it as an `R`.
fn transmit<R: DeserializeOwned>(value: &(impl Serialize + ?Sized)) -> Result<R, String> {
    let bytes = encode(value, Vec::new()).map_err(|error| error.to_string())?;
    decode(&bytes).map_err(|problem| format!("{problem:?}"))
}

#[track_caller]
fn assert_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    assert_eq!(transmit::<T>(&value), Ok(value));
}

/// Sends `Job { $sent }` and receives `Job { $received }`, as two programs would.
macro_rules! transmit_job {
    ({ $($sent:ident: $sent_type:ty = $value:expr),* } as { $($received:ident: $received_type:ty),* }) => {{
        let sent = {
            #[derive(Serialize)]
            struct Job { $($sent: $sent_type),* }
            Job { $($sent: $value),* }
        };
        #[derive(Deserialize)]
        struct Job { $($received: $received_type),* }
        transmit::<Job>(&sent).map(|job| ($(job.$received,)*))
    }};
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Shape {
    Point,
    Circle(u32),
    Line(u32, u32),
    Rectangle { width: u32, height: u32 },
}

const SHAPES: [Shape; 4] =
    [Shape::Point, Shape::Circle(1), Shape::Line(2, 3), Shape::Rectangle { width: 4, height: 5 }];

#[test]
fn every_kind_of_value_round_trips() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Marker;
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Wrapper(Marker);
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Pair(Wrapper, ());
    assert_round_trip((i8::MIN, i16::MIN, i32::MIN, i64::MIN, i128::MIN, isize::MIN, f32::MIN));
    assert_round_trip((u8::MAX, u16::MAX, u32::MAX, u64::MAX, u128::MAX, usize::MAX, f64::MAX));
    assert_round_trip((true, false, 'é', Pair(Wrapper(Marker), ()), SHAPES));
    assert_round_trip([None, Some(None), Some(Some(()))]);
    assert_round_trip(BTreeMap::from(SHAPES.map(|shape| (shape, [0u8; 0]))));
    assert_round_trip((Duration::new(1, 2), 3..4, SocketAddr::from((Ipv4Addr::LOCALHOST, 5))));
    assert_round_trip(c"bytes".to_owned());
    for length in [0, 1, 127, 128, 16_383, 16_384] {
        assert_round_trip(("x".repeat(length), vec![0u8; length], vec![(); length]));
    }
}

#[test]
fn types_that_need_a_self_describing_format_round_trip() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(u8),
        Shapes([Shape; 4]),
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Internal {
        Stop,
        Step { size: Option<Option<f64>> },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind", content = "data")]
    enum Adjacent {
        Stop,
        Step(u8),
        Move { distance: i64 },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Skipping {
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<u8>,
        shape: Shape,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Flat {
        id: u8,
        #[serde(flatten)]
        inner: Skipping,
        #[serde(flatten)]
        rest: BTreeMap<u32, char>,
    }
    assert_round_trip([Untagged::Number(1), Untagged::Shapes(SHAPES)]);
    assert_round_trip([Internal::Stop, Internal::Step { size: Some(None) }]);
    assert_round_trip([Adjacent::Stop, Adjacent::Step(1), Adjacent::Move { distance: -1 }]);
    for (note, shape) in [None, Some(1)].into_iter().cycle().zip(SHAPES) {
        assert_round_trip(Skipping { note, shape: shape.clone() });
        assert_round_trip(Flat { id: 1, inner: Skipping { note, shape }, rest: [(7, 'x')].into() });
    }
}

#[test]
fn handwritten_serializers_round_trip() {
    fn write_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytes)
    }
    fn write_without_length<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(bytes.iter().filter(|_| true))
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Blobs(
        #[serde(serialize_with = "write_bytes")] Vec<u8>,
        #[serde(serialize_with = "write_without_length")] Vec<u8>,
    );
    assert_round_trip(Blobs(vec![0, 1, 255], vec![0, 2]));
    let received = transmit_job!({ text: Vec<u8> = b"abc".into() } as { text: std::ffi::CString });
    assert_eq!(received, Ok((c"abc".into(),)));
}

#[test]
fn borrowed_and_boxed_values_match_owned_ones() {
    assert_eq!(transmit::<String>("text").unwrap(), "text");
    assert_eq!(transmit::<Vec<String>>(&["a", "b"][..]).unwrap(), ["a", "b"]);
    assert_eq!(transmit::<Shape>(&Box::new(Shape::Circle(1))), Ok(Shape::Circle(1)));
}

#[test]
fn fields_and_variants_match_by_name() {
    #[derive(Debug, PartialEq, Deserialize)]
    enum Reordered {
        Rectangle { height: u32, width: u32 },
        Line(u32, u32),
        Circle(u32),
        Point,
    }
    use Reordered::*;
    let received = transmit_job!({ id: u32 = 1, cost: u32 = 2 } as { cost: u32, id: u32 });
    assert_eq!(received, Ok((2, 1)));
    let received = transmit_job!({ shapes: [Shape; 4] = SHAPES } as { shapes: [Reordered; 4] });
    assert_eq!(received, Ok(([Point, Circle(1), Line(2, 3), Rectangle { height: 5, width: 4 }],)));
}

#[test]
fn other_contents_are_an_error_that_names_the_field() {
    #[derive(Deserialize)]
    #[expect(dead_code, reason = "no value of it decodes")]
    enum Other {
        Point(u32),
        Circle,
        Rectangle(u32, u32),
    }
    for (error, expected) in [
        (
            transmit_job!({ id: u32 = 1 } as { id: i32 }).err(),
            "in `id`: the sender has u32, and the receiver i32",
        ),
        (transmit_job!({ id: u32 = 1 } as { id: f32 }).err(), "u32, and the receiver f32"),
        (transmit_job!({ id: f64 = 0.1 } as { id: f32 }).err(), "f64, and the receiver f32"),
        (transmit_job!({ id: u8 = 1 } as { id: bool }).err(), "u8, and the receiver bool"),
        (
            transmit_job!({ id: u8 = 0 } as { id: Option<u8> }).err(),
            "u8, and the receiver an Option",
        ),
        (
            transmit_job!({ id: Vec<u8> = vec![65] } as { id: String }).err(),
            "the receiver a string",
        ),
        (transmit_job!({ id: [u8; 3] = [1; 3] } as { id: [u8; 2] }).err(), "no more elements"),
        (transmit_job!({ id: [u8; 2] = [1; 2] } as { id: [u8; 3] }).err(), "invalid length 2"),
        (
            transmit_job!({ id: (u64, u32) = (1, 2) } as { id: Duration }).err(),
            "tuple, and the receiver a struct",
        ),
        (
            transmit_job!({ id: Option<u8> = Some(1) } as { key: Option<u8> }).err(),
            "in `id`: the receiver has no such field",
        ),
        (transmit_job!({ id: u8 = 1 } as { id: u8, cost: u8 }).err(), "missing field `cost`"),
        (transmit_job!({ id: Shape = Shape::Point } as { id: Other }).err(), "in `Point`"),
        (transmit_job!({ id: Shape = Shape::Circle(1) } as { id: Other }).err(), "in `Circle`"),
        (
            transmit_job!({ id: Shape = Shape::Line(1, 2) } as { id: Other }).err(),
            "unknown variant `Line`",
        ),
        (transmit_job!({ id: Shape = SHAPES[3].clone() } as { id: Other }).err(), "in `Rectangle`"),
    ] {
        assert!(
            error.as_ref().is_some_and(|error| error.contains(expected)),
            "{error:?}: {expected}"
        );
    }
}

#[test]
fn a_truncated_or_extended_message_is_an_error() {
    type Sample = ([Shape; 4], String, Option<char>);
    let mut bytes = encode(&(SHAPES, "x".repeat(200), Some('é')), Vec::new()).unwrap();
    decode::<Sample>(&bytes).unwrap();
    assert!((0..bytes.len()).all(|length| decode::<Sample>(&bytes[..length]).is_err()));
    bytes.push(Tag::End as u8);
    assert!(decode::<Sample>(&bytes).is_err());
}

/// Sends `depth` levels of `wrap` to a thread with a stack of 1 MiB, and from one.
fn transmit_nested<T>(depth: usize, leaf: T, wrap: fn(T) -> T) -> [Result<(), String>; 2]
where
    T: Serialize + DeserializeOwned + Send + Sync,
{
    fn run_with_stack<R: Send>(mebibytes: usize, body: impl FnOnce() -> R + Send) -> R {
        let thread = std::thread::Builder::new().stack_size(mebibytes << 20);
        std::thread::scope(|scope| thread.spawn_scoped(scope, body).unwrap().join().unwrap())
    }
    run_with_stack(512, || {
        let value = (0..depth).fold(leaf, |inner, _| wrap(inner));
        let bytes = encode(&value, Vec::new()).unwrap();
        run_with_stack(1, || {
            let sent = encode(&value, Vec::new()).map(drop).map_err(|error| error.to_string());
            [sent, decode::<T>(&bytes).map(drop).map_err(|problem| format!("{problem:?}"))]
        })
    })
}

#[test]
fn a_value_too_deep_for_the_stack_is_an_error() {
    #[derive(Serialize, Deserialize)]
    struct List(Option<Box<List>>);
    #[derive(Serialize, Deserialize)]
    struct Tree {
        children: Vec<Tree>,
    }
    #[derive(Serialize, Deserialize)]
    enum Term {
        Zero,
        Next(Box<Term>),
    }
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Node(Vec<Untagged>),
    }
    let transmit_all = |depth| {
        [
            transmit_nested(depth, List(None), |inner| List(Some(inner.into()))),
            transmit_nested(depth, Tree { children: vec![] }, |inner| Tree {
                children: vec![inner],
            }),
            transmit_nested(depth, Term::Zero, |inner| Term::Next(inner.into())),
            transmit_nested(depth, Untagged::Node(vec![]), |inner| Untagged::Node(vec![inner])),
        ]
    };
    assert_eq!(transmit_all(50).as_flattened(), [const { Ok(()) }; 8]);
    for [sent, received] in transmit_all(100_000) {
        // An optimised encoder may turn the recursion into a loop.
        assert!(sent.err().is_none_or(|error| error.contains("nested too deeply")));
        assert!(received.unwrap_err().contains("nested too deeply"));
    }
}
