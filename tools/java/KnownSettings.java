import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.conf.Validator;
import org.apache.orc.OrcConf;

/** Prints a line for each setting that Hive knows: key, type, what it expects, default (if it has one). */
public class KnownSettings {
  public static void main(String[] args) {
    for (HiveConf.ConfVars setting : HiveConf.ConfVars.values()) {
      Validator validator = setting.getValidator();
      String expects = validator == null ? "" : String.valueOf(validator.toDescription());
      String value = setting.getDefaultExpr();
      print(setting.varname, setting.typeString(), expects, value);
    }
    for (OrcConf setting : OrcConf.values()) {
      if (setting.getHiveConfName() != null && setting.getHiveConfName().startsWith("hive.")) {
        print(setting.getHiveConfName(), "STRING", "", null);
      }
    }
  }

  private static void print(String key, String type, String expects, String value) {
    String line = key + "\t" + type + "\t" + expects + (value == null ? "" : "\t" + value);
    System.out.println(line.replace('\n', ' '));
  }
}
