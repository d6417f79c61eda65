//! Extended XYZ: the forms of a file, the choice of keys, and mistakes.

use burn_scatter_data::{Error, Frame, XyzKeys, element_symbol, read_xyz};

use crate::{assert_error, folder, gzipped, read_frames};

const TWO_FRAMES: &str = r#"2
Lattice="4 0 0 1 5 0 2 3 6" Properties=species:S:1:pos:R:3:forces:R:3 energy=-1.5 pbc="T T F"
Na 0 0 0.001 1 2 3
Cl 0.5 1.5 2.5 -1 -2 -3
1
Properties=species:S:1:pos:R:3 pbc="F F F"
Og 7 8 9
"#;
const CELL: [[f64; 3]; 3] = [[4.0, 0.0, 0.0], [1.0, 5.0, 0.0], [2.0, 3.0, 6.0]];

/// A frame of one atom with this second line.
fn commented(comment: &str) -> Result<Frame, Error> {
    Ok(read_frames(format!("1\n{comment}\nH 0 0 0\n"))?.remove(0))
}

/// A frame of one atom. The force in the nth of the `forces` is n along each axis, from 1.
fn labelled(pairs: &str, forces: &[&str]) -> String {
    let properties = String::from_iter(forces.iter().map(|name| format!(":{name}:R:3")));
    let cells = String::from_iter((1..=forces.len()).map(|n| format!(" {n} {n} {n}")));
    format!("1\nLattice=\"2 2 2\" Properties=species:S:1:pos:R:3{properties} {pairs}\nH 0 0 0{cells}\n")
}

/// The last frame's energy, and the first number of its forces and of its stress.
fn labels(text: &str, names: [Option<&str>; 3]) -> Result<[Option<f64>; 3], Error> {
    let [energy, forces, stress] = names.map(|name| name.map(String::from));
    let frame =
        XyzKeys { energy, forces, stress }.read(folder(&[("a.xyz", text)]).path().join("a.xyz"))?.pop().unwrap();
    Ok([frame.energy, frame.forces.map(|forces| forces[0][0]), frame.stress.map(|stress| stress[0][0])])
}

#[test]
fn frames_hold_what_the_file_says() {
    let [salt, atom] = &read_frames(TWO_FRAMES).unwrap()[..] else { panic!("there are two frames") };
    assert_eq!((&salt.elements[..], &salt.positions[..]), (&[11, 17][..], &[[0.0, 0.0, 0.001], [0.5, 1.5, 2.5]][..]));
    assert_eq!((salt.cell, salt.periodic, salt.energy, salt.line), (Some(CELL), [true, true, false], Some(-1.5), 1));
    assert_eq!(salt.forces, Some(vec![[1.0, 2.0, 3.0], [-1.0, -2.0, -3.0]]));
    assert_eq!((atom.cell, atom.periodic, atom.energy, atom.stress, atom.line), (None, [false; 3], None, None, 5));
    assert_eq!((&atom.forces, element_symbol(atom.elements[0]), element_symbol(119)), (&None, Some("Og"), None));
}

#[test]
fn other_spellings_give_the_same_frames() {
    let expected = read_frames(TWO_FRAMES).unwrap();
    let changes = [
        ("\n", "\r\n"),
        (" ", "\t"),
        ("=", " = "),
        ("\"", "'"),
        ("2\nL", "\u{feff} 2 \nL"),
        ("\n1\n", "\n\u{feff}1\n"),
        ("9\n", "9"),
        ("9\n", "9\n\n \n"),
        ("0.001", "1.0D-3"),
        ("-1.5", "\"-0.15d+1\""),
        ("\"4 0 0 1 5 0 2 3 6\"", "[[4, 0, 0], [1, 5, 0], [2, 3, 6]]"),
        ("\"4 0 0 1 5 0 2 3 6\"", "{4 0 0 1 5 0 2 3 6}"),
        ("\"T T F\"", "[True, true, FALSE]"),
        ("\"T T F\"", "T T F"),
        ("\"F F F\"", "F"),
        ("energy", "\"energy\""),
        ("energy", r#"note="say \"energy=7\"" smiles=[Na+].[Cl-] name=5'-AMP flag empty= energy"#),
        ("-1.5", "-1.5 T = 300"),
    ];
    for (from, to) in changes {
        assert_eq!(read_frames(TWO_FRAMES.replace(from, to)).unwrap(), expected, "{to}");
    }
    assert_eq!(read_frames(TWO_FRAMES.to_uppercase()).unwrap(), expected);
    assert_eq!(read_frames(TWO_FRAMES.to_lowercase()).unwrap(), expected);
    assert_eq!(read_xyz(folder(&[("a.xyz.gz", gzipped(TWO_FRAMES))]).path().join("a.xyz.gz")).unwrap(), expected);
    assert_eq!(read_frames(TWO_FRAMES.replace("\n1\n", "\n\n\n1\n")).unwrap()[1].line, 7);
}

#[test]
fn columns_come_in_any_order() {
    let frames = read_frames("1\nProperties=fixed:L:2:force:R:3:Z:I:1:tag:S:1:pos:R:3\nT F 1 2 3 26 a 4 5 6").unwrap();
    assert_eq!((frames[0].elements[0], frames[0].positions[0]), (26, [4.0, 5.0, 6.0]));
    assert_eq!(frames[0].forces, Some(vec![[1.0, 2.0, 3.0]]));
}

#[test]
fn plain_files_have_any_comment_and_further_columns() {
    for comment in ["", "Bob's \"best [guess", "title='90s", " i = 1, E = -17.1", "energy: -11.3", "= Å =", "12"] {
        let frame = read_frames(format!("1\n{comment}\nC 1 2 3 -0.4\n")).unwrap().remove(0);
        assert_eq!((frame.positions[0], frame.energy, frame.cell), ([1.0, 2.0, 3.0], None, None), "{comment}");
    }
}

#[test]
fn a_frame_may_cross_the_pieces_that_a_file_is_read_in() {
    let atoms = String::from_iter((0..12_000).map(|atom| format!("H {atom:>90} 0 0\n")));
    let frames = read_frames(format!("12000\n\n{atoms}{TWO_FRAMES}")).unwrap();
    assert!((0..12_000).map(f64::from).eq(frames[0].positions.iter().map(|position| position[0])));
    assert_eq!(frames[2].line, 12_007);
}

#[test]
fn cells_are_periodic_unless_pbc_says_otherwise() {
    let periodic = |comment| commented(comment).map(|frame| frame.periodic);
    assert_eq!(periodic(r#"Lattice="4 0 0 1 5 0 2 3 6""#).unwrap(), [true; 3]);
    assert_eq!(periodic(r#"Lattice="4 0 0 0 0 0 2 3 6" pbc="T F T""#).unwrap(), [true, false, true]);
    assert_error(periodic(r#"Lattice="4 0 0 1 5 0 5 5 0""#), "line 2: the periodic vectors of Lattice are zero or");
    assert_error(periodic(r#"Lattice="4 0 0 0 0 0 2 3 6" pbc="F T F""#), "zero or linearly dependent");
    assert_error(periodic(r#"pbc="F F T""#), "it has no Lattice");
    assert_error(periodic(r#"pbc="F F""#), "expected three of T and F");
}

#[test]
fn stresses_have_the_sign_and_order_of_ase() {
    let stress = |pairs: &str| commented(&format!("Lattice=\"0 2 0 1 0 0 0 0 1\" {pairs}")).map(|frame| frame.stress);
    let (voigt, virial) = (r#"stress="1 2 3 4 5 6""#, r#"virial="-2 -12 -10 -12 -4 -8 -10 -8 -6""#);
    for pairs in [voigt, virial, r#"stress="1 6 5 6 2 4 5 4 3""#, &format!("{voigt} {virial}")] {
        assert_eq!(stress(pairs).unwrap(), Some([[1.0, 6.0, 5.0], [6.0, 2.0, 4.0], [5.0, 4.0, 3.0]]), "{pairs}");
    }
    assert_error(stress(&format!("{voigt} {}", virial.replace('-', ""))), "which give different stresses");
    assert_error(stress(r#"stress="1 2 3""#), "\"stress\" has 3 numbers; expected 9 or 6");
    assert_eq!(commented(virial).unwrap().stress, None);
}

#[test]
fn keys_of_one_source_are_found() {
    let cases = [
        ("energy=5 free_energy=6 energy_per_atom=7 stress=[3,0,0,0,0,0]", "forces"),
        ("REF_energy=5 REF_virials=[-24,0,0,0,0,0] config_energy_weight=1", "REF_forces"),
        ("pbe_energy=5 pbe_virial=[-24,0,0,0,0,0] cutoff_energy=500", "pbe_force"),
        ("energy_xtb=5 stress_xtb=[3,0,0,0,0,0]", "forces_xtb"),
    ];
    for (pairs, forces) in cases {
        assert_eq!(labels(&labelled(pairs, &[forces]), [None; 3]).unwrap(), [5.0, 1.0, 3.0].map(Some), "{pairs}");
    }
    assert_eq!(labels(&labelled("energy_sigma=1 energy_unit=eV stress_weight=0", &[]), [None; 3]).unwrap(), [None; 3]);
}

#[test]
fn a_choice_of_keys_is_never_guessed() {
    let found = |pairs, forces| labels(&labelled(pairs, forces), [None; 3]);
    assert_error(found("energy=1 REF_energy=2", &[]), r#"line 2: the frame has "energy", "REF_energy", which may"#);
    assert_error(found("REF_energy=1", &["forces"]), "with the options `energy` and `forces`");
    assert_error(found("energy=1", &["forces", "MACE_forces"]), r#""energy", "forces", "MACE_forces""#);
    assert_error(found("", &["forces", "force"]), r#""forces", "force""#);
    assert_error(found("TotEnergy=1", &["force"]), r#"not clear whether to read "TotEnergy""#);
    assert_error(found("fermi_energy=1", &[]), r#"not clear whether to read "fermi_energy""#);
    let joined = labelled("energy=1", &[]) + &labelled("REF_energy=1", &[]);
    assert_error(labels(&joined, [None; 3]), r#"line 5: the frame has "REF_energy", but line 2 has "energy""#);
}

#[test]
fn named_keys_settle_the_choice() {
    let both = labelled("energy=5 gap_energy=6 U0=7", &["forces", "gap_force"]);
    assert_eq!(labels(&both, [Some("GAP_energy"), None, None]).unwrap(), [Some(6.0), Some(2.0), None]);
    assert_eq!(labels(&both, [None, Some("forces"), None]).unwrap(), [Some(5.0), Some(1.0), None]);
    assert_eq!(labels(&both, [Some("U0"), Some("gap_force"), None]).unwrap(), [Some(7.0), Some(2.0), None]);
    assert_eq!(labels(&both, [Some(""); 3]).unwrap(), [None; 3]);
    assert_error(labels(&both, [Some("U0"), None, None]), r#""forces", "gap_force""#);
    assert_error(labels(&both, [Some("U1"), Some(""), None]), r#"no frame has its energy under "U1""#);

    let mixed = labelled("REF_energy=5 free_energy=6", &["forces"]);
    assert_eq!(labels(&mixed, [Some("free_energy"), None, None]).unwrap(), [Some(6.0), Some(1.0), None]);
    assert_error(labels(&mixed, [Some("REF_energy"), None, None]), r#"not clear whether to read "forces""#);
}

#[test]
fn mistakes_are_reported_with_their_line() {
    let cases = [
        ("2\nL", "3\nL", "line 5: atom 3 of the 3 declared on line 1: expected 7 columns, but found 1"),
        ("2\nL", "1\nL", "line 4: expected a frame's number of atoms, from 1 up, but found \"Cl 0.5"),
        ("2\nL", "0\nL", "line 1: expected a frame's number of atoms"),
        ("\n1\n", "\n4000000000\n", "line 5: the file ends after 1 of this frame's 4000000000 atoms"),
        ("Og 7 8 9\n", "", "line 5: the file ends after 0 of this frame's 1 atoms"),
        ("7 8 9", "7 8 9 10", "expected 4 columns, but found 5"),
        ("0.001", "NaN", "line 3: atom 1 of the 2 declared on line 1: \"NaN\" is not a finite number"),
        ("0.001", "0,001", "\"0,001\" is not a number. Write numbers with a decimal point"),
        ("-1.5", "-1,5", "line 2: \"energy\" has 2 numbers; expected 1. Write numbers with a decimal point"),
        ("-1.5", "-1 500.5", "\"energy\" has 2 numbers"),
        ("-1.5", "-inf", "in \"energy\", \"-inf\" is not a finite number"),
        ("-1.5", "", "\"energy\" has 0 numbers"),
        ("3 6\"", "3 6", "the value of \"Lattice\" lacks its closing quote"),
        ("energy", "PBC=T energy", "\"PBC\" is given twice"),
        ("Cl", "Xx", "\"Xx\" is not the symbol of an element"),
        ("Cl", "2", "If it is an atomic number, put Properties=Z:I:1"),
        ("species:S", "Z:I", "\"Na\" is not an atomic number"),
        ("species", "name", "neither species:S:1 nor Z:I:1"),
        ("pos:R:3", "pos:R:2", "gives \"pos\" 2 columns; expected 3"),
        ("pos:R:3", "pos:3", "expected names, types and widths"),
    ];
    for (from, to, expected) in cases {
        assert_error(read_frames(TWO_FRAMES.replace(from, to)), expected);
    }
    assert_error(read_frames("1\nProperties=species:S:1:Z:I:1:pos:R:3\nC 7 0 0 0"), "the atomic number of C is not 7");
    assert_error(read_frames(" \n"), "frames.xyz: it has no frame");
    assert_error(read_frames(b"\x89HDF"), "it is an HDF5 file. Save it as extended XYZ");
}
