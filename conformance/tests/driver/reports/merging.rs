//! One bug gives one report, and the same run gives the same reports.

use serde_json::{Value, json};

use super::{Project, assert_ends};

#[test]
fn reports_do_not_depend_on_the_order_of_launches_and_processes() {
    let project = Project::new();
    let run = |first: &str, second: &str| {
        let script = format!("./host kernels.cl {first}; ./host kernels.cl {second}");
        let ended = project.check(&[], &script);
        assert_ends(&ended, 3, &["clift: 3 reports in 5 launches of 3 kernels\n"]);
        ended.stderr
    };
    let (one, other) = ("racy overrun", "overrun nested overrun");
    assert_eq!(run(one, other), run(other, one));
    assert_eq!(project.guilty_kernels(), ["nested", "overrun", "racy"]);
    assert_eq!(project.json("out.json")[1]["count"], 3);
}

#[test]
fn a_race_is_one_report_from_either_side() {
    let project = Project::new();
    project.check(&[], "./host kernels.cl racy");
    let race = project.json("out.json")[0].clone();
    let mut turned = race.clone();
    for (key, value) in race["other"].as_object().unwrap() {
        turned[key] = value.clone();
        turned["other"][key] = race[key].clone();
    }
    let mut with_a_third_line = race.clone();
    with_a_third_line["other"]["line"] = 3.into();
    let send = |reports: &[&Value]| {
        project.write("records", reports.iter().map(|it| format!("{}\n", json!({"Report": it}))).collect::<String>());
        project.check(&[], "./send records");
        project.json("out.json")
    };
    let merged = send(&[&race, &turned]);
    assert_eq!((merged.as_array().unwrap().len(), &merged[0]["count"]), (1, &json!(2)));
    assert_eq!(merged, send(&[&turned, &race]));
    assert_eq!(send(&[&race, &with_a_third_line]).as_array().unwrap().len(), 2);
}
