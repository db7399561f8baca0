//! The text form. The harness also reads back every random program of the other tests.

use shadelift_ir::ErrorKind;
use shadelift_ir::text::{parse, print};

const LISTING: &str = r#"shadelift-ir 1
shader {"stage":"compute","modes":{"workgroup_size":[64,1,1]}}
resource {"name":"a;b\nc","kind":{"storage_buffer":{}},"writable":true}
varying {"direction":"input","slot":{"built_in":"local_index"},"scalar":"uint","components":1}
function
  %ids = input.b32 $0 _ ; a comment
  %id = extract.b32 $0 %ids
  loop
    %sum = phi.b32 0:b32 %next
    %results = call.b32 $1 %sum %id
    %next = extract.b32 $0 %results
    %is_done = extract.b1 $1 %results
    if %is_done
      break
    else
    end_if
  end_loop
  %last = phi.b32 %next
  store.volatile $0:0x401 _ %id %last @0x10
function step (b32 b32) -> (b32 b1)
  %left = parameter.b32 $0
  %right = parameter.b32 $1
  %sum = fadd.b32.contract.flush %left %right
  %is_large = flt.b1 0x42c80000:b32 %sum
  return %sum %is_large
"#;

#[test]
fn what_is_printed_reads_back_the_same() {
    let shader = parse(LISTING.as_bytes()).unwrap();
    assert_eq!((shader.functions.len(), shader.entry().instructions.len()), (2, 14));
    assert_eq!(parse(print(&shader).as_bytes()).unwrap(), shader);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let marked = format!("\u{feff}{}", LISTING.replace('\n', "\r\n"));
    assert_eq!(parse(marked.as_bytes()).unwrap(), parse(LISTING.as_bytes()).unwrap());
}

#[test]
fn bad_text_is_refused_with_its_cause() {
    for (sound, faulty, cause) in [
        ("shadelift-ir 1", "shadelift-ir 2", "reads only"),
        ("fadd", "fplus", "line 23: there is no operation `fplus`"),
        ("0:b32 %next", "0:b32 %nest", "%nest is not defined"),
        ("0:b32", "256:b8", "256 does not fit b8"),
        ("phi.b32 0", "phi.b31 0", "`b31` is not a type"),
        ("%last =", "%id =", "%id is defined twice"),
        ("    else\n", "", "`end_if` matches nothing"),
        ("  end_loop\n", "", "ends inside `loop`"),
        ("\"writable\"", "\"writeable\"", "unknown field `writeable`"),
    ] {
        let error = parse(LISTING.replace(sound, faulty).as_bytes()).unwrap_err();
        assert!(error.message().contains(cause), "{faulty}: {error}");
        assert_eq!(error.kind(), ErrorKind::Malformed);
    }
}

#[test]
fn shuffled_words_and_lines_are_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(0);
    for round in 0..4000 {
        let mut pieces: Vec<&str> =
            LISTING.split_inclusive(&['\n', ' '][..1 + round % 2]).collect();
        for _ in 0..random.u8(1..4) {
            let (first, second) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
            match random.u8(..3) {
                0 => pieces.swap(first, second),
                1 => pieces[first] = pieces[second],
                _ => pieces[first] = "",
            }
        }
        match parse(pieces.concat().as_bytes()) {
            Ok(shader) => assert_eq!(parse(print(&shader).as_bytes()).ok(), Some(shader)),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Malformed),
        }
    }
}
